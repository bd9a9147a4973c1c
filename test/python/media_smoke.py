"""Reads media and hosted tools with the official Python SDKs, which check each response against its type."""

import io
import urllib.request
import wave

import anthropic
import openai
from google import genai
from google.genai import types

NEWS = "What is the latest news on Oslo? Calculate 2 * 3, draw it, and check our policy files in the wiki."
client = openai.OpenAI(_strict_response_validation=True)

speech = client.audio.speech.create(
    model="tts-1", voice="alloy", input="x" * 30, response_format="wav"
).read()
with wave.open(io.BytesIO(speech)) as sound:
    print("speech", sound.getnframes() // sound.getframerate())
file = ("call.wav", speech)
timed = client.audio.transcriptions.create(
    model="whisper-1", file=file, response_format="verbose_json", timestamp_granularities=["word", "segment"]
)
print("transcription", timed.duration, bool(timed.words and timed.segments))
print([*client.audio.transcriptions.create(model="gpt-4o-transcribe", file=file, stream=True)][-1].type)

links = client.images.generate(model="dall-e-3", prompt="A cat").data or []
with urllib.request.urlopen(links[0].url or "") as download:
    image = download.read()
print("image", image[1:4].decode())
edits = client.images.edit(
    model="gpt-image-1", prompt="A hat", image=("a.png", image), stream=True, partial_images=1
)
print(*(event.type for event in edits))

with client.responses.stream(
    model="gpt-4o",
    input=NEWS,
    tools=[
        {"type": "web_search"},
        {"type": "file_search", "vector_store_ids": ["vs_1"]},
        {"type": "code_interpreter", "container": {"type": "auto"}},
        {"type": "image_generation", "partial_images": 1},
        {
            "type": "mcp",
            "server_label": "wiki",
            "server_url": "https://wiki.invalid",
            "require_approval": "never",
        },
    ],
) as stream:
    print(*(item.type for item in stream.get_final_response().output))

with anthropic.Anthropic(_strict_response_validation=True).messages.stream(
    model="claude-sonnet-4-5",
    max_tokens=2000,
    messages=[{"role": "user", "content": f"{NEWS} https://a.invalid/"}],
    tools=[
        {"type": "web_search_20250305", "name": "web_search"},
        {"type": "web_fetch_20250910", "name": "web_fetch"},
        {"type": "code_execution_20250825", "name": "code_execution"},
    ],
) as events:
    print(*dict.fromkeys(block.type for block in events.get_final_message().content))

google = genai.Client()
config = types.GenerateContentConfig(tools=[types.Tool(google_search=types.GoogleSearch())])
candidates = (
    google.models.generate_content(model="gemini-2.5-flash", contents=NEWS, config=config).candidates or []
)
grounding = candidates[0].grounding_metadata
print("grounding", grounding and len(grounding.grounding_chunks or []))
parts = google.models.generate_content(model="gemini-2.5-flash-image", contents="A cat").parts or []
print("drawing", parts[-1].inline_data and parts[-1].inline_data.mime_type)
