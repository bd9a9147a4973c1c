"""Calls Bedrock through boto3, with nothing but what `tokentape serve` sets."""

import json
import os

import boto3
from botocore.exceptions import ClientError

assert os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"].startswith("http://127.0.0.1:")

MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
client = boto3.client("bedrock-runtime")


def say(text):
    return [{"role": "user", "content": [{"text": text}]}]


plain = client.converse(modelId=MODEL, messages=say("Hello"))
assert plain["output"]["message"]["content"] == [{"text": "Sleet 🌨"}], plain

events = client.converse_stream(modelId=MODEL, messages=say("Hello"))["stream"]
deltas = [event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event]
assert "".join(deltas) == "Sleet 🌨", deltas

body = json.dumps(
    {
        "anthropic_version": "bedrock-2023-05-31",
        "max_tokens": 99,
        "messages": [{"role": "user", "content": "Hello"}],
    }
)
assert json.load(client.invoke_model(modelId=MODEL, body=body)["body"])["content"][0]["text"] == "Sleet 🌨"
chunks = client.invoke_model_with_response_stream(modelId=MODEL, body=body)["body"]
assert [json.loads(event["chunk"]["bytes"])["type"] for event in chunks][-1] == "message_stop"

for text in ["Fail", ""]:
    try:
        list(client.converse_stream(modelId=MODEL, messages=say(text))["stream"])
    except ClientError as error:
        print(error.response["Error"]["Code"])
