"""The openai package with no settings of its own. Each client prints its answer."""

import os

import openai

for name in ("AZURE_OPENAI_ENDPOINT", "OPENAI_BASE_URL"):
    assert os.environ[name].startswith(os.environ["TOKENTAPE_URL"])

for client in (openai.AzureOpenAI(), openai):
    chat = client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}])
    print(chat.choices[0].message.content)
