"""google-genai with no settings of its own. Each client prints its answer."""

import os

from google import genai
from google.genai import errors, types

for name in ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"):
    assert os.environ[name].startswith(os.environ["TOKENTAPE_URL"])

MODEL = "gemini-3-flash-preview"
cities = []


def get_weather(city: str) -> str:
    """The weather in a city."""
    cities.append(city)
    return "Sleet"


def streamed(client: genai.Client, **config) -> str:
    chunks = client.models.generate_content_stream(model=MODEL, contents="Hi", config=config)
    return "".join(chunk.text or "" for chunk in chunks)


for vertexai in (False, True):
    client = genai.Client(vertexai=vertexai)
    print(streamed(client))
    assert client.models.count_tokens(model=MODEL, contents="Hi").total_tokens > 0
    assert len(client.models.embed_content(model="gemini-embedding-001", contents="Hi").embeddings) == 1

    config = types.GenerateContentConfig(tools=[get_weather])
    answer = client.models.generate_content(
        model=MODEL, contents="What is the weather in Oslo?", config=config
    )
    assert "Sleet" in answer.text and cities.pop() == "Oslo"

    try:
        streamed(client, http_options={"headers": {"x-tokentape-fault": "error"}})
    except errors.ServerError as error:
        print(error.status)

os.environ.update(
    GOOGLE_GENAI_USE_VERTEXAI="true", GOOGLE_CLOUD_PROJECT="example", GOOGLE_CLOUD_LOCATION="global"
)
print(streamed(genai.Client()))
