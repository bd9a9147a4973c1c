"""Runs a pydantic-ai agent for each line of JSON on standard input, since Python is slow to start."""

import asyncio
import json
import sys

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

MODELS = {
    "chat": lambda **to: OpenAIChatModel("gpt-4.1", provider=OpenAIProvider(**to)),
    "responses": lambda **to: OpenAIResponsesModel("gpt-5", provider=OpenAIProvider(**to)),
    "messages": lambda **to: AnthropicModel("claude-sonnet-4-5", provider=AnthropicProvider(**to)),
}


class Report(BaseModel):
    text: str


def forecast(city: str) -> str:
    """Gives the weather in a city."""
    return f"Sleet in {city}"


async def ignore(_context, events) -> None:
    async for _ in events:
        pass


async def run(job: dict) -> None:
    try:
        model = MODELS[job["format"]](base_url=job["url"], api_key="test")
        agent = Agent(model, tools=[forecast], output_type=Report if job["way"] == "structured" else str)
        # With a handler, it streams.
        result = await agent.run(job["task"], event_stream_handler=None if job["way"] == "plain" else ignore)
        ending = {"output": str(result.output)}
    except Exception as error:
        ending = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps({"id": job["id"], **ending}), flush=True)


async def main() -> None:
    async with asyncio.TaskGroup() as group:
        while line := await asyncio.to_thread(sys.stdin.readline):
            group.create_task(run(json.loads(line)))


asyncio.run(main())
