# Generated: `npx vitest run test/schemas.test.ts --update` writes it anew.
# fmt: off
# ruff: noqa
"""Replies, faults, conditions, settings and logged requests. A key has either spelling."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from re import Pattern
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    from typing_extensions import Required


class PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


class Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


Model: TypeAlias = PydanticModel | Dataclass


class CoalesceFault(TypedDict, total=False):
    type: Required[Literal["coalesce"]]


class CutFault(TypedDict, total=False):
    type: Required[Literal["cut"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DelayFault(TypedDict, total=False):
    type: Required[Literal["delay"]]
    ms: float
    "How late, in real time. Default: 1000."


class DisconnectFault(TypedDict, total=False):
    type: Required[Literal["disconnect"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DropFault(TypedDict, total=False):
    type: Required[Literal["drop"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DuplicateFault(TypedDict, total=False):
    type: Required[Literal["duplicate"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class ErrorFault(TypedDict, total=False):
    type: Required[Literal["error"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    message: str
    "What the error says. Default: the provider's usual message."
    error_type: str
    "The error's `type`, such as overloaded_error. Default: the provider's usual one."
    errorType: str
    "The error's `type`, such as overloaded_error. Default: the provider's usual one."
    code: str
    "The error's `code`, such as rate_limit_exceeded. Default: the provider's usual one."


class FilterFault(TypedDict, total=False):
    type: Required[Literal["filter"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class GzipFault(TypedDict, total=False):
    type: Required[Literal["gzip"]]


class InsertFault(TypedDict, total=False):
    type: Required[Literal["insert"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    raw: Required[str]
    "What to send, exactly as given."
    encoding: Literal["utf8", "base64"]
    "How `raw` spells its bytes. Default: utf8."


class LengthFault(TypedDict, total=False):
    type: Required[Literal["length"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class MalformedFault(TypedDict, total=False):
    type: Required[Literal["malformed"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class QuirkFault(TypedDict, total=False):
    type: Required[Literal["quirk"]]
    name: Required[Literal["error-then-done", "long-line", "empty-choices", "no-delta", "tool-no-index", "tool-blank-id", "unfinished-tool-arguments", "no-finish-reason", "stop-on-tool-turn", "changing-item-ids", "running-usage", "event-after-end"]]
    "Which deviation."


class ReframeFault(TypedDict, total=False):
    type: Required[Literal["reframe"]]
    style: Literal["ids", "comments", "no-space", "crlf"]
    "The one thing to change. Default: all that the framing allows, together."


class ResetFault(TypedDict, total=False):
    type: Required[Literal["reset"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class SplitFault(TypedDict, total=False):
    type: Required[Literal["split"]]
    bytes: int
    "The size of a write. Default: 16, and a cut in each non-ASCII character."


class StallFault(TypedDict, total=False):
    type: Required[Literal["stall"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    ms: float
    "How long, in real time. Default: no end."
    heartbeats: bool
    "Whether to send them. Default: as the provider does."


class StatusFault(TypedDict, total=False):
    type: Required[Literal["status"]]
    status: int
    "The HTTP status. Default: 500."
    retry_after_ms: float
    "Sets retry-after-ms, and retry-after in whole seconds. Default: neither is sent."
    retryAfterMs: float
    "Sets retry-after-ms, and retry-after in whole seconds. Default: neither is sent."
    message: str
    "What the error says. Default: the usual message for the status."
    code: str
    "The error's `code`, such as content_filter. Default: the usual one for the status."
    body: str | Mapping[str, Any] | Model | Sequence[Any]
    "Text or JSON to send. Default: the provider's own error."
    headers: Mapping[str, str | Sequence[str]]
    "Headers to add or replace. Default: none."


class SwapFault(TypedDict, total=False):
    type: Required[Literal["swap"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class TruncateFault(TypedDict, total=False):
    type: Required[Literal["truncate"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class Citation(TypedDict, total=False):
    url: str
    "The page's address. Default: none, for a file or a document of the request."
    title: str
    "The page's or document's title, or the file's name. Default: the url."
    quote: str
    "The source's own words, for the formats that send them. Default: none."
    text: str
    "The words of the answer that it supports. Default: all of them."


class ToolCall(TypedDict, total=False):
    name: Required[str]
    "The tool's name. It need not be on offer."
    arguments: Mapping[str, Any] | Model | str
    "An object, or a string that is sent as it stands, valid or not. { \"$integer\": \"…\" } is an exact integer. Default: {}."
    id: str
    "The call's id. Default: a new one."


class TextPart(TypedDict, total=False):
    type: Required[Literal["text"]]
    "Text."
    text: Required[str]
    "The text."
    citations: Sequence[Citation]
    "The sources that the text cites. Default: none."


class ReasoningPart(TypedDict, total=False):
    type: Required[Literal["reasoning"]]
    "The model's reasoning."
    text: Required[str]
    "The reasoning."


class ToolCallPart(TypedDict, total=False):
    type: Required[Literal["tool_call"]]
    "A call that the client must answer."
    name: Required[str]
    "The tool's name. It need not be on offer."
    arguments: Mapping[str, Any] | Model | str
    "An object, or a string that is sent as it stands, valid or not. { \"$integer\": \"…\" } is an exact integer. Default: {}."
    id: str
    "The call's id. Default: a new one."


class Source(TypedDict, total=False):
    url: str
    "The page's address. Default: none, for a file or a document of the request."
    title: str
    "The page's or document's title, or the file's name. Default: the url."
    quote: str
    "The source's own words, for the formats that send them. Default: none."


class WebSearchPart(TypedDict, total=False):
    type: Required[Literal["web_search"]]
    "A search of the web that the provider has run."
    query: Required[str]
    "What was searched for."
    sources: Sequence[Source]
    "What was found. Default: what the reply cites."
    error: str
    "Makes the call fail, with this message or error code. Default: it succeeds."


class FileSearchPart(TypedDict, total=False):
    type: Required[Literal["file_search"]]
    "A search of uploaded files that the provider has run."
    query: Required[str]
    "What was searched for."
    sources: Sequence[Source]
    "What was found. Default: what the reply cites."
    error: str
    "Makes the call fail, with this message or error code. Default: it succeeds."


class WebFetchPart(TypedDict, total=False):
    type: Required[Literal["web_fetch"]]
    "A page that the provider has read."
    url: Required[str]
    "The page's address."
    output: str
    "The page's text. Default: empty."
    error: str
    "Makes the call fail, with this message or error code. Default: it succeeds."


class CodeExecutionPart(TypedDict, total=False):
    type: Required[Literal["code_execution"]]
    "Code that the provider has run."
    code: Required[str]
    "The code. It is not run."
    output: str
    "What it printed. Default: nothing."
    error: str
    "Makes the call fail, with this message or error code. Default: it succeeds."


class McpPart(TypedDict, total=False):
    type: Required[Literal["mcp"]]
    "A call that the provider has made to a remote MCP server."
    name: Required[str]
    "The tool's name."
    server: str
    "The server's name. Default: the request's first server."
    arguments: Mapping[str, Any] | Model | str
    "An object, or a string that is sent as it stands, valid or not. { \"$integer\": \"…\" } is an exact integer. Default: {}."
    output: str
    "What the tool returned. Default: nothing."
    error: str
    "Makes the call fail, with this message or error code. Default: it succeeds."
    needs_approval: bool
    "Asks the client to approve the call, in place of making it. Default: false."
    needsApproval: bool
    "Asks the client to approve the call, in place of making it. Default: false."


class ImagePart(TypedDict, total=False):
    type: Required[Literal["image"]]
    "An image."
    file: bytes
    "The file to send. Default: one colour, in the size and format asked for."


class AudioPart(TypedDict, total=False):
    type: Required[Literal["audio"]]
    "Speech."
    transcript: str
    "What is said. Default: nothing."
    file: bytes
    "The file to send. Default: a tone as long as the transcript."


class Usage(TypedDict, total=False):
    input: int
    "The prompt's tokens. Default: the estimate."
    output: int
    "The answer's tokens, reasoning included. Default: the estimate."
    reasoning: int
    "The reasoning's tokens. Default: the estimate."


class CannedReply(TypedDict, total=False):
    text: str
    "The answer's text. Default: generated, if the reply has no other content."
    chunks: Sequence[str]
    "The text, as the exact deltas to send. Default: a token or two each."
    json: Any
    "A value to send as JSON text, or as the arguments of a tool that the request forces. It is not checked against the request's schema, so it can be wrong on purpose. Default: none."
    citations: Sequence[Citation]
    "The sources that the text cites. Default: none."
    reasoning: str
    "Reasoning, which is sent first where the format has a place for it. Default: none."
    refusal: str
    "A refusal, in place of an answer. Default: none."
    tool_calls: Sequence[ToolCall]
    "Calls for the client to answer, after any text. Unless its rule has `times`, it stops matching once one of their results is in the request, so that an agent's loop ends. Default: none."
    toolCalls: Sequence[ToolCall]
    "Calls for the client to answer, after any text. Unless its rule has `times`, it stops matching once one of their results is in the request, so that an agent's loop ends. Default: none."
    image: bytes
    "The file to send where an image is asked for, as it stands, whatever the format asked for. Default: one colour."
    audio: bytes
    "The file to send where speech is asked for, as it stands. A voice session takes 16-bit mono WAV, or bare samples. Default: a tone."
    transcript: str
    "What a transcription or translation hears. Default: generated."
    parts: Sequence[str | TextPart | ReasoningPart | ToolCallPart | WebSearchPart | FileSearchPart | WebFetchPart | CodeExecutionPart | McpPart | ImagePart | AudioPart]
    "The whole answer as a list, in any order: text, reasoning, calls, hosted tools, images and audio. Default: the other fields."
    finish: Literal["stop", "length", "tool_calls", "content_filter", "pause_turn"]
    "Why the answer ends. pause_turn is stop in a format that cannot pause. Default: as its content says."
    usage: Usage
    "Token counts to report. Default: the estimates."


class Http(TypedDict, total=False):
    status: int
    "The status. Default: 200."
    headers: Mapping[str, str | Sequence[str]]
    "The headers. Default: a content type that suits the body."
    body: bytes | str | Mapping[str, Any] | Model | Sequence[Any]
    "Text, a value to send as JSON, or bytes: a Buffer, or { \"$base64\": \"…\" }. Default: none."


class HttpReply(TypedDict, total=False):
    http: Required[Http]
    "A whole response, for any path, with none of the provider's checks. With a stream's content type it is cut into events, which faults count."


class Regex(TypedDict, total=False):
    regex: Required[str]
    "A regular expression, as in JavaScript."
    flags: str
    "Its flags: i ignores case. Default: none."


class Conditions(TypedDict, total=False):
    provider: str
    "The provider's name. Default: any."
    format: Literal["chat", "responses", "completions", "realtime", "speech", "transcription", "images", "messages", "gemini", "gemini_live", "interactions", "imagen", "converse", "text", "ollama_chat", "ollama_generate", "cohere_chat", "ai_sdk"]
    "The format in which it asks for an answer. Default: any."
    model: str | Pattern[str] | Regex
    "The model's whole name. Default: any."
    prompt: str | Pattern[str] | Regex
    "Part of the last text that the human wrote, which is never a tool's result. For embeddings and media it is the input, or the name of the file to transcribe. Default: any."
    system: str | Pattern[str] | Regex
    "Part of the system prompt. Default: any."
    tool: str | Pattern[str] | Regex
    "The whole name of a tool on offer. Default: any."
    tool_result: str | Pattern[str] | Regex | bool
    "Part of a tool's result, since the human last wrote. true is any result, and false is none. Default: any."
    toolResult: str | Pattern[str] | Regex | bool
    "Part of a tool's result, since the human last wrote. true is any result, and false is none. Default: any."
    tool_call_id: str | Pattern[str] | Regex
    "The whole id of a call that the latest results answer. Default: any."
    toolCallId: str | Pattern[str] | Regex
    "The whole id of a call that the latest results answer. Default: any."
    turn: int
    "Which answer of the conversation is asked for, counted from 1. Default: any."
    method: str
    "The HTTP method. Default: any."
    path: str | Pattern[str] | Regex
    "Part of the provider's own path. Default: any."
    stream: bool
    "Whether it asks for a stream. Default: any."
    headers: Mapping[str, str | Pattern[str] | Regex]
    "The whole value of each of these headers. Default: any."
    body: Mapping[str, Any] | Model
    "The whole value at each of these paths, such as metadata.run, messages.*.role or messages[-1].role. Default: any."


class Aim(TypedDict, total=False):
    provider: str
    "The provider's name. Default: any."
    format: Literal["chat", "responses", "completions", "realtime", "speech", "transcription", "images", "messages", "gemini", "gemini_live", "interactions", "imagen", "converse", "text", "ollama_chat", "ollama_generate", "cohere_chat", "ai_sdk"]
    "The format in which it asks for an answer. Default: any."
    model: str | Pattern[str] | Regex
    "The model's whole name. Default: any."
    prompt: str | Pattern[str] | Regex
    "Part of the last text that the human wrote, which is never a tool's result. For embeddings and media it is the input, or the name of the file to transcribe. Default: any."
    system: str | Pattern[str] | Regex
    "Part of the system prompt. Default: any."
    tool: str | Pattern[str] | Regex
    "The whole name of a tool on offer. Default: any."
    tool_result: str | Pattern[str] | Regex | bool
    "Part of a tool's result, since the human last wrote. true is any result, and false is none. Default: any."
    toolResult: str | Pattern[str] | Regex | bool
    "Part of a tool's result, since the human last wrote. true is any result, and false is none. Default: any."
    tool_call_id: str | Pattern[str] | Regex
    "The whole id of a call that the latest results answer. Default: any."
    toolCallId: str | Pattern[str] | Regex
    "The whole id of a call that the latest results answer. Default: any."
    turn: int
    "Which answer of the conversation is asked for, counted from 1. Default: any."
    method: str
    "The HTTP method. Default: any."
    path: str | Pattern[str] | Regex
    "Part of the provider's own path. Default: any."
    stream: bool
    "Whether it asks for a stream. Default: any."
    headers: Mapping[str, str | Pattern[str] | Regex]
    "The whole value of each of these headers. Default: any."
    body: Mapping[str, Any] | Model
    "The whole value at each of these paths, such as metadata.run, messages.*.role or messages[-1].role. Default: any."
    nth: int
    "Which of the matching requests from now on, from 1. Default: the next one that the fault can work on."
    fingerprint: str
    "Stands for the request's whole content. A sweep prints it where nothing else tells requests apart. Default: any."


class Pace(TypedDict, total=False):
    first_token_ms: float
    "The wait before the first token. Default: 300."
    firstTokenMs: float
    "The wait before the first token. Default: 300."
    prompt_tokens_per_second: float
    "How fast the prompt is read. A longer one then makes the first token later. Default: it takes no time."
    promptTokensPerSecond: float
    "How fast the prompt is read. A longer one then makes the first token later. Default: it takes no time."
    tokens_per_second: float
    "How fast the answer is written. Default: 60."
    tokensPerSecond: float
    "How fast the answer is written. Default: 60."
    jitter: float
    "How far each wait may stray, as a share. Default: 0.2."


class RateLimit(TypedDict, total=False):
    requests: int
    "Requests in each window. Default: no limit."
    tokens: int
    "Input and output tokens in each window. Default: no limit."
    concurrent: int
    "Responses open at once. Default: no limit."
    window_ms: float
    "The length of a window. Default: a minute."
    windowMs: float
    "The length of a window. Default: a minute."


class UpdateHint(TypedDict, total=False):
    update: Required[str]
    "For a changed setup."
    wording: Required[str]
    "For changed words."


class Match(TypedDict, total=False):
    ignore: Sequence[str]
    "Fields that never count: seed, messages.*.name, **.trace_id, query.api-version. system and tools mean the system prompt and the tools in every format. Default: none."
    mask: Sequence[str]
    "Text that never counts: \"date\", \"uuid\", or a regular expression. Default: none."
    headers: Sequence[str]
    "Request headers that count, and are recorded. Default: none."
    by: Literal["request", "order"]
    "With order, a folder's takes play as they were recorded, whatever the bodies are. Default: request."


class Dialect(TypedDict, total=False):
    chat_usage: Literal["on-request", "always", "finish"]
    "on-request: with stream_options.include_usage, a last chunk with no choices. always: a last chunk with one empty delta. finish: on the chunk that has the finish_reason. Default: the provider's own."
    chatUsage: Literal["on-request", "always", "finish"]
    "on-request: with stream_options.include_usage, a last chunk with no choices. always: a last chunk with one empty delta. finish: on the chunk that has the finish_reason. Default: the provider's own."
    chat_reasoning: bool
    "Whether Chat sends reasoning. Default: the provider's own."
    chatReasoning: bool
    "Whether Chat sends reasoning. Default: the provider's own."
    chat_reasoning_field: Literal["reasoning_content", "reasoning", "content"]
    "The field that it is sent in. In content, it is a part of type thinking. Default: the provider's own."
    chatReasoningField: Literal["reasoning_content", "reasoning", "content"]
    "The field that it is sent in. In content, it is a part of type thinking. Default: the provider's own."
    chat_reasoning_details: Sequence[Literal["text", "summary", "encrypted"]]
    "The entries of reasoning_details that come with it. Default: the provider's own."
    chatReasoningDetails: Sequence[Literal["text", "summary", "encrypted"]]
    "The entries of reasoning_details that come with it. Default: the provider's own."
    chat_whole_calls: bool
    "Whether a Chat stream sends each tool call in one chunk. Default: the provider's own."
    chatWholeCalls: bool
    "Whether a Chat stream sends each tool call in one chunk. Default: the provider's own."
    chat_done: bool
    "Whether a Chat stream ends with [DONE]. Default: the provider's own."
    chatDone: bool
    "Whether a Chat stream ends with [DONE]. Default: the provider's own."
    bare_call_ids: bool
    "Whether a generated tool call's id is nine letters and digits. Default: the provider's own."
    bareCallIds: bool
    "Whether a generated tool call's id is nine letters and digits. Default: the provider's own."
    stream_comment: str | None
    "A comment that opens each generated stream of server-sent events, and is its heartbeat. Default: the provider's own."
    streamComment: str | None
    "A comment that opens each generated stream of server-sent events, and is its heartbeat. Default: the provider's own."
    hidden_reasoning: bool
    "Whether generated reasoning that the request does not ask to see is counted, but not sent. Default: the provider's own."
    hiddenReasoning: bool
    "Whether generated reasoning that the request does not ask to see is counted, but not sent. Default: the provider's own."
    obfuscation: bool
    "Whether the deltas of Chat and Responses are padded with an obfuscation field. Default: the provider's own."
    chat_done_after_error: bool
    "Whether [DONE] follows an error in a Chat or Completions stream. Default: the provider's own."
    chatDoneAfterError: bool
    "Whether [DONE] follows an error in a Chat or Completions stream. Default: the provider's own."
    responses_failure: Literal["error", "failed", "error-then-failed"]
    "The events that end a failed Responses stream. Default: the provider's own."
    responsesFailure: Literal["error", "failed", "error-then-failed"]
    "The events that end a failed Responses stream. Default: the provider's own."
    responses_error_shape: Literal["flat", "nested", "both"]
    "Where a Responses error event has its details. SDKs differ in where they look. Default: the provider's own."
    responsesErrorShape: Literal["flat", "nested", "both"]
    "Where a Responses error event has its details. SDKs differ in where they look. Default: the provider's own."
    responses_store: bool
    "The `store` that a response shows if the request left it out. Default: the provider's own."
    responsesStore: bool
    "The `store` that a response shows if the request left it out. Default: the provider's own."
    responses_raw_reasoning: bool
    "Whether Responses sends reasoning as reasoning_text, and not as a summary. Default: the provider's own."
    responsesRawReasoning: bool
    "Whether Responses sends reasoning as reasoning_text, and not as a summary. Default: the provider's own."
    responses_effort: str | None
    "The `reasoning.effort` that a response shows if the request left it out. Default: the provider's own."
    responsesEffort: str | None
    "The `reasoning.effort` that a response shows if the request left it out. Default: the provider's own."
    messages_ping: bool
    "Whether Messages sends a ping after the first block starts. Default: the provider's own."
    messagesPing: bool
    "Whether Messages sends a ping after the first block starts. Default: the provider's own."
    completions_empty_finish: bool
    "Whether the finishing Completions chunk always has empty text. Default: the provider's own."
    completionsEmptyFinish: bool
    "Whether the finishing Completions chunk always has empty text. Default: the provider's own."
    embedding_dimensions: int | None
    "The size of an embedding where the request names none. null: as OpenAI's models have it. Default: the provider's own."
    embeddingDimensions: int | None
    "The size of an embedding where the request names none. null: as OpenAI's models have it. Default: the provider's own."
    embedding_encoding: str
    "The encoding_format of a request for embeddings that names none. Default: the provider's own."
    embeddingEncoding: str
    "The encoding_format of a request for embeddings that names none. Default: the provider's own."
    chat_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a generated Chat body, and so to the stream that is made of it. Default: the provider's own."
    chatFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a generated Chat body, and so to the stream that is made of it. Default: the provider's own."
    chat_chunk_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to every Chat chunk. Default: the provider's own."
    chatChunkFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to every Chat chunk. Default: the provider's own."
    chat_finish_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the Chat chunk that finishes the answer. Default: the provider's own."
    chatFinishFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the Chat chunk that finishes the answer. Default: the provider's own."
    chat_error_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to an error in a Chat stream. Default: the provider's own."
    chatErrorFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to an error in a Chat stream. Default: the provider's own."
    responses_body_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a generated Responses body. Default: the provider's own."
    responsesBodyFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a generated Responses body. Default: the provider's own."
    embedding_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to an embeddings body. Default: the provider's own."
    embeddingFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to an embeddings body. Default: the provider's own."
    rerank_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a rerank body. Default: the provider's own."
    rerankFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to a rerank body. Default: the provider's own."
    model_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the description of a model. Default: the provider's own."
    modelFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the description of a model. Default: the provider's own."
    model_list_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the list of models. Default: the provider's own."
    modelListFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the list of models. Default: the provider's own."
    file_fields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the description of a file. Default: the provider's own."
    fileFields: Mapping[str, Any] | Model | None
    "A merge patch that is applied to the description of a file. Default: the provider's own."
    fixed_bodies: Mapping[str, Mapping[str, Any] | Model]
    "What the routes that lead to `fixed` answer with, by a text that the path holds. Default: the provider's own."
    fixedBodies: Mapping[str, Mapping[str, Any] | Model]
    "What the routes that lead to `fixed` answer with, by a text that the path holds. Default: the provider's own."


class ByModel(TypedDict, total=False):
    models: Required[Sequence[str]]
    "Their names, in which * stands for any text."
    reasoning: Literal["always", "by-default", "on-request", "never"]
    "When generated answers begin with reasoning. by-default: unless the request turns it off. never also leaves out a rule's. Default: the provider's own."
    dialect: Dialect
    "How its responses differ from those of the format's maker. In a merge patch, null removes a field, a key that ends in [] patches each item of a list, one that ends in ? is only a default, and {name} in a text stands for that field. Default: the provider's own."


class ShownLimits(TypedDict, total=False):
    requests: Required[int]
    "Requests a minute."
    tokens: Required[int]
    "Tokens a minute."


class Modes(TypedDict, total=False):
    names: Sequence[str]
    "The values of `mode`. A key whose text holds one is restricted to it. Default: the provider's own."
    keys: Mapping[str, str]
    "Keys with their kinds: a mode, or \"unrestricted\". Default: the provider's own."


class Continuous(TypedDict, total=False):
    path: str
    "Where a session is opened. Default: the provider's own."
    context_suffix: str
    "After a session's path: where more context is sent. Default: the provider's own."
    contextSuffix: str
    "After a session's path: where more context is sent. Default: the provider's own."
    stop_suffix: str
    "After a session's path: where it is stopped. Default: the provider's own."
    stopSuffix: str
    "After a session's path: where it is stopped. Default: the provider's own."
    started_event: str
    "The name of the event that opens a session. Default: the provider's own."
    startedEvent: str
    "The name of the event that opens a session. Default: the provider's own."
    delta_event: str
    "The name of the event that carries output. Default: the provider's own."
    deltaEvent: str
    "The name of the event that carries output. Default: the provider's own."
    context_event: str
    "The name of the event that accepts more context. Default: the provider's own."
    contextEvent: str
    "The name of the event that accepts more context. Default: the provider's own."
    stopped_event: str
    "The name of the event that ends a session. Default: the provider's own."
    stoppedEvent: str
    "The name of the event that ends a session. Default: the provider's own."


class Provider(TypedDict, total=False):
    routes: Mapping[str, Literal["chat", "responses", "realtime", "stored_responses", "input_tokens", "compact", "vector_stores", "traces", "conversations", "completions", "embeddings", "moderations", "audio", "json_speech", "tts", "images", "files", "batches", "models", "messages", "complete", "count_tokens", "message_batches", "anthropic_files", "gemini_model", "gemini_files", "gemini_batches", "cached_contents", "interactions", "vertex_model", "vertex_unnamed", "gemini_live", "vertex_live", "gemini_tokens", "vertex_anthropic", "vertex_chat", "azure_deployment", "bedrock_mantle", "bedrock", "ollama", "ollama_root", "ollama_v1", "compatible_chat", "agent_chat", "fixed", "chunk_embeddings", "warming", "fim", "rerank", "cohere_chat", "cohere_embed", "cohere", "ai_gateway"]]
    "The emulated paths. {name} stands for one segment, and {+name} for several. Default: the provider's own."
    models: Sequence[str]
    "What the models endpoint lists. Default: the provider's own."
    any_model: bool
    "Whether an unlisted model is accepted. Default: the provider's own."
    anyModel: bool
    "Whether an unlisted model is accepted. Default: the provider's own."
    model_table: Literal["openai", "anthropic"] | None
    "Whose models' limits, features and aliases apply. Other models have none. Default: the provider's own."
    modelTable: Literal["openai", "anthropic"] | None
    "Whose models' limits, features and aliases apply. Other models have none. Default: the provider's own."
    any_field: bool
    "Whether a field that the API's description lacks is accepted. Default: the provider's own."
    anyField: bool
    "Whether a field that the API's description lacks is accepted. Default: the provider's own."
    provider_checks: bool
    "Whether to refuse all that the format's own maker does, and not only a malformed request. Default: the provider's own."
    providerChecks: bool
    "Whether to refuse all that the format's own maker does, and not only a malformed request. Default: the provider's own."
    lenient: bool
    "Whether Chat, embeddings and files accept the options that compatible hosts add, and so check only a request's outline. Default: the provider's own."
    require_key: bool
    "Whether a request with no key gets a 401. Default: the provider's own."
    requireKey: bool
    "Whether a request with no key gets a 401. Default: the provider's own."
    dialect: Dialect
    "How its responses differ from those of the format's maker. In a merge patch, null removes a field, a key that ends in [] patches each item of a list, one that ends in ? is only a default, and {name} in a text stands for that field. Default: the provider's own."
    style: Literal["openai", "anthropic", "gemini", "vertex", "azure", "bedrock", "ollama", "flat_error", "text_error", "detail_error", "status_error", "bare_model_list", "cohere"]
    "Whose error bodies, headers and model list to copy. Default: the provider's own."
    reasoning: Literal["always", "by-default", "on-request", "never"]
    "When generated answers begin with reasoning. by-default: unless the request turns it off. never also leaves out a rule's. Default: the provider's own."
    by_model: Sequence[ByModel]
    "How some models differ. The first entry that names the request's model applies. Default: the provider's own."
    byModel: Sequence[ByModel]
    "How some models differ. The first entry that names the request's model applies. Default: the provider's own."
    context_tokens: int | None
    "The most tokens that a prompt may have. Default: the provider's own."
    contextTokens: int | None
    "The most tokens that a prompt may have. Default: the provider's own."
    max_output_tokens: int | None
    "The most output tokens that a request may ask for. Default: the provider's own."
    maxOutputTokens: int | None
    "The most output tokens that a request may ask for. Default: the provider's own."
    default_completion_tokens: int | None
    "The max_tokens of a text Completions request with none. Default: the provider's own."
    defaultCompletionTokens: int | None
    "The max_tokens of a text Completions request with none. Default: the provider's own."
    heartbeat_ms: float | None
    "How often a gap in a stream gets a comment. Default: the provider's own."
    heartbeatMs: float | None
    "How often a gap in a stream gets a comment. Default: the provider's own."
    read_timeout_ms: float | None
    "How long a connection may go without a byte. Default: the provider's own."
    readTimeoutMs: float | None
    "How long a connection may go without a byte. Default: the provider's own."
    stream_error_message: str
    "What an error in mid-stream says, unless the fault has a message. Default: the provider's own."
    streamErrorMessage: str
    "What an error in mid-stream says, unless the fault has a message. Default: the provider's own."
    http_error_before_first_event: bool
    "Whether an error before any event is an HTTP error. Default: the provider's own."
    httpErrorBeforeFirstEvent: bool
    "Whether an error before any event is an HTTP error. Default: the provider's own."
    efforts: Sequence[str] | None
    "The accepted reasoning efforts. Default: the provider's own."
    responses_fields: Sequence[str] | None
    "The only fields that Responses accepts. Default: the provider's own."
    responsesFields: Sequence[str] | None
    "The only fields that Responses accepts. Default: the provider's own."
    shown_limits: ShownLimits | None
    "The limits a minute that rate-limit headers show where rateLimit sets none. They are not enforced. Default: the provider's own."
    shownLimits: ShownLimits | None
    "The limits a minute that rate-limit headers show where rateLimit sets none. They are not enforced. Default: the provider's own."
    prompt_caching: bool
    "Whether usage shows a prefix that came before as cached. Default: the provider's own."
    promptCaching: bool
    "Whether usage shows a prefix that came before as cached. Default: the provider's own."
    rate_limit: RateLimit | None
    "The limit that is enforced, for each key. Default: the provider's own."
    rateLimit: RateLimit | None
    "The limit that is enforced, for each key. Default: the provider's own."
    modes: Modes | None
    "The modes that a request can ask for, and the keys that may. Default: the provider's own."
    continuous: Continuous | None
    "The paths and events of continuous sessions. Default: the provider's own."


class Settings(TypedDict, total=False):
    speed: float | Literal["max"]
    "How fast responses play: 1 is recorded time, 2 twice as fast, max no waiting. Default: max from the library, and 1 from the command."
    strict: bool
    "Whether a request with no rule or cassette is an error. Default: false, but true from the library if it is given cassettes."
    seed: int
    "Seeds generated answers, and the chance of rules. Default: 0."
    pace: Pace
    "The timing of generated and scripted answers. Default: as each of its fields says."
    rate_limit: RateLimit | None
    "A limit for each key and provider, in place of the providers' own. null is no limit. Default: the providers' own."
    rateLimit: RateLimit | None
    "A limit for each key and provider, in place of the providers' own. null is no limit. Default: the providers' own."
    exhaustive: bool
    "Whether a test fails that leaves one of its takes unplayed, plays one more often than it was recorded, or plays another test's. Any test may play the cassettes at the top of the folder. It is not judged while it records or updates. Default: false."
    keep_failures: bool
    "Whether record stores passing failures too, such as a 429, a 5xx or a broken stream. Default: false."
    keepFailures: bool
    "Whether record stores passing failures too, such as a 429, a 5xx or a broken stream. Default: false."
    allow_hosts: Sequence[str]
    "Hosts that the proxy and intercept() let through in a strict run. * stands for part of a name, and no port for every port. A scope's add to the server's. Default: none."
    allowHosts: Sequence[str]
    "Hosts that the proxy and intercept() let through in a strict run. * stands for part of a name, and no port for every port. A scope's add to the server's. Default: none."
    folder: str
    "The subfolder that this scope records into, and looks in first. Default: its test's folder, or else one named after the scope."
    record: bool
    "With false, this scope never goes live, even while the server records. Default: true."
    record_hint: str
    "How to record under this test runner, as a miss is to say it. {provider} is filled in. Default: the record command."
    recordHint: str
    "How to record under this test runner, as a miss is to say it. {provider} is filled in. Default: the record command."
    update_hint: UpdateHint
    "How to update under this test runner, without and with new wording. Default: \"run it with TOKENTAPE_UPDATE=1\"."
    updateHint: UpdateHint
    "How to update under this test runner, without and with new wording. Default: \"run it with TOKENTAPE_UPDATE=1\"."
    match: Match
    "What counts when a request is matched with a cassette. Default: the server's."
    providers: Mapping[str, Provider]
    "How providers behave in this scope, by name. Default: as on the server."


class ScopeOptions(TypedDict, total=False):
    speed: float | Literal["max"]
    "How fast responses play: 1 is recorded time, 2 twice as fast, max no waiting. Default: max from the library, and 1 from the command."
    strict: bool
    "Whether a request with no rule or cassette is an error. Default: false, but true from the library if it is given cassettes."
    seed: int
    "Seeds generated answers, and the chance of rules. Default: 0."
    pace: Pace
    "The timing of generated and scripted answers. Default: as each of its fields says."
    rate_limit: RateLimit | None
    "A limit for each key and provider, in place of the providers' own. null is no limit. Default: the providers' own."
    rateLimit: RateLimit | None
    "A limit for each key and provider, in place of the providers' own. null is no limit. Default: the providers' own."
    exhaustive: bool
    "Whether a test fails that leaves one of its takes unplayed, plays one more often than it was recorded, or plays another test's. Any test may play the cassettes at the top of the folder. It is not judged while it records or updates. Default: false."
    keep_failures: bool
    "Whether record stores passing failures too, such as a 429, a 5xx or a broken stream. Default: false."
    keepFailures: bool
    "Whether record stores passing failures too, such as a 429, a 5xx or a broken stream. Default: false."
    allow_hosts: Sequence[str]
    "Hosts that the proxy and intercept() let through in a strict run. * stands for part of a name, and no port for every port. A scope's add to the server's. Default: none."
    allowHosts: Sequence[str]
    "Hosts that the proxy and intercept() let through in a strict run. * stands for part of a name, and no port for every port. A scope's add to the server's. Default: none."
    folder: str
    "The subfolder that this scope records into, and looks in first. Default: its test's folder, or else one named after the scope."
    record: bool
    "With false, this scope never goes live, even while the server records. Default: true."
    record_hint: str
    "How to record under this test runner, as a miss is to say it. {provider} is filled in. Default: the record command."
    recordHint: str
    "How to record under this test runner, as a miss is to say it. {provider} is filled in. Default: the record command."
    update_hint: UpdateHint
    "How to update under this test runner, without and with new wording. Default: \"run it with TOKENTAPE_UPDATE=1\"."
    updateHint: UpdateHint
    "How to update under this test runner, without and with new wording. Default: \"run it with TOKENTAPE_UPDATE=1\"."
    match: Match
    "What counts when a request is matched with a cassette. Default: the server's."
    providers: Mapping[str, Provider]
    "How providers behave in this scope, by name. Default: as on the server."
    name: str
    "Its name in URLs, and by default its folder. Left out, one is made up."
    test: Sequence[str]
    "A test's file and title, as steps of a path. Its cassette folder is named after them."
    formerly: Sequence[str]
    "Other steps for that test. They name the folder if only that one holds cassettes."


class LoggedRequest2(TypedDict, total=False):
    method: Required[str]
    path: Required[str]
    headers: Required[dict[str, Any]]
    body: Any


class LoggedToolResult(TypedDict, total=False):
    name: str
    text: Required[str]


class LoggedToolCall(TypedDict, total=False):
    id: Required[str]
    name: Required[str]
    arguments: Required[str]


class LoggedAnswer(TypedDict, total=False):
    text: Required[str]
    reasoning: Required[str]
    refusal: Required[str]
    tool_calls: Required[list[LoggedToolCall]]
    toolCalls: Required[list[LoggedToolCall]]
    finish: Literal["stop", "length", "tool_calls", "content_filter"]
    error: str


class LoggedRecordedIn(TypedDict, total=False):
    day: str
    "The local date, as 2027-01-31."
    working: list[str]
    "The working folders."
    home: list[str]
    "The home folders."
    temp: list[str]
    "Folders with random names."
    temp_root: list[str]
    "The system's temp folders."
    tempRoot: list[str]
    "The system's temp folders."


class LoggedClose(TypedDict, total=False):
    at: Required[float]
    "Milliseconds since the request was sent."
    by: Required[Literal["client", "server"]]
    "Who closed it."
    code: Required[int]
    "The close code."
    reason: Required[str]
    "The reason that they gave."


class LoggedSocket(TypedDict, total=False):
    run: str
    "When its recorder started. The latest run's sessions play first."
    recorded_in: LoggedRecordedIn
    "The day and the folders that are variables in the client's messages."
    recordedIn: LoggedRecordedIn
    "The day and the folders that are variables in the client's messages."
    audio: str
    "The file beside this one that holds the audio to which the messages refer."
    protocol: str
    "The subprotocol that the server chose."
    close: LoggedClose
    "Who closed it first. The code is 1005 if they gave none, and 1006 if the connection broke."
    messages: Required[list[list[Any]]]
    "When each was sent, who sent it, and its text or its bytes."


class LoggedChange(TypedDict, total=False):
    kind: Required[Literal["setup", "wording", "conversation"]]
    title: Required[str]
    "Such as: the system prompt changed."
    line: int
    "The first line that changed."
    excerpt: Required[str]
    diff: Required[list[str]]


class LoggedMiss(TypedDict, total=False):
    id: Required[str]
    request: Required[str]
    provider: Required[str]
    folder: Required[str]
    "The scope's own cassette folder."
    nearest: str
    "The cassette that it was probably meant for."
    changes: Required[list[LoggedChange]]
    remedy: Required[Literal["update", "wording", "record"]]
    "The least that gets it an answer."
    refusal: str
    "Why an update does not keep that cassette's answer."
    suggestion: str
    "A match setting that passes over an id or a time."
    to_update: str
    "How to keep the recorded answer, if an update can."
    toUpdate: str
    "How to keep the recorded answer, if an update can."
    to_record: Required[str]
    "How to record it."
    toRecord: Required[str]
    "How to record it."


class CoalesceLoggedFault(TypedDict, total=False):
    type: Required[Literal["coalesce"]]


class CutLoggedFault(TypedDict, total=False):
    type: Required[Literal["cut"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DelayLoggedFault(TypedDict, total=False):
    type: Required[Literal["delay"]]
    ms: float
    "How late, in real time. Default: 1000."


class DisconnectLoggedFault(TypedDict, total=False):
    type: Required[Literal["disconnect"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DropLoggedFault(TypedDict, total=False):
    type: Required[Literal["drop"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class DuplicateLoggedFault(TypedDict, total=False):
    type: Required[Literal["duplicate"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class ErrorLoggedFault(TypedDict, total=False):
    type: Required[Literal["error"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    message: str
    "What the error says. Default: the provider's usual message."
    error_type: str
    "The error's `type`, such as overloaded_error. Default: the provider's usual one."
    errorType: str
    "The error's `type`, such as overloaded_error. Default: the provider's usual one."
    code: str
    "The error's `code`, such as rate_limit_exceeded. Default: the provider's usual one."


class FilterLoggedFault(TypedDict, total=False):
    type: Required[Literal["filter"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class GzipLoggedFault(TypedDict, total=False):
    type: Required[Literal["gzip"]]


class InsertLoggedFault(TypedDict, total=False):
    type: Required[Literal["insert"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    raw: Required[str]
    "What to send, exactly as given."
    encoding: Literal["utf8", "base64"]
    "How `raw` spells its bytes. Default: utf8."


class LengthLoggedFault(TypedDict, total=False):
    type: Required[Literal["length"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class MalformedLoggedFault(TypedDict, total=False):
    type: Required[Literal["malformed"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class QuirkLoggedFault(TypedDict, total=False):
    type: Required[Literal["quirk"]]
    name: Required[Literal["error-then-done", "long-line", "empty-choices", "no-delta", "tool-no-index", "tool-blank-id", "unfinished-tool-arguments", "no-finish-reason", "stop-on-tool-turn", "changing-item-ids", "running-usage", "event-after-end"]]
    "Which deviation."


class ReframeLoggedFault(TypedDict, total=False):
    type: Required[Literal["reframe"]]
    style: Literal["ids", "comments", "no-space", "crlf"]
    "The one thing to change. Default: all that the framing allows, together."


class ResetLoggedFault(TypedDict, total=False):
    type: Required[Literal["reset"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class SplitLoggedFault(TypedDict, total=False):
    type: Required[Literal["split"]]
    bytes: int
    "The size of a write. Default: 16, and a cut in each non-ASCII character."


class StallLoggedFault(TypedDict, total=False):
    type: Required[Literal["stall"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."
    ms: float
    "How long, in real time. Default: no end."
    heartbeats: bool
    "Whether to send them. Default: as the provider does."


class StatusLoggedFault(TypedDict, total=False):
    type: Required[Literal["status"]]
    status: int
    "The HTTP status. Default: 500."
    retry_after_ms: float
    "Sets retry-after-ms, and retry-after in whole seconds. Default: neither is sent."
    retryAfterMs: float
    "Sets retry-after-ms, and retry-after in whole seconds. Default: neither is sent."
    message: str
    "What the error says. Default: the usual message for the status."
    code: str
    "The error's `code`, such as content_filter. Default: the usual one for the status."
    body: str | dict[str, Any] | list[Any]
    "Text or JSON to send. Default: the provider's own error."
    headers: dict[str, str | list[str]]
    "Headers to add or replace. Default: none."


class SwapLoggedFault(TypedDict, total=False):
    type: Required[Literal["swap"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class TruncateLoggedFault(TypedDict, total=False):
    type: Required[Literal["truncate"]]
    after: int
    "How many events (on a plain reply, bytes) the client gets first. Negative counts from the end. Default: just after the first output."


class LoggedTimings(TypedDict, total=False):
    started_at: Required[str]
    startedAt: Required[str]
    headers_ms: float
    headersMs: float
    first_token_ms: float
    firstTokenMs: float
    total_ms: float
    totalMs: float


class LoggedRequest(TypedDict, total=False):
    id: Required[int]
    scope: Required[str]
    provider: Required[str]
    format: Literal["chat", "responses", "completions", "realtime", "speech", "transcription", "images", "messages", "gemini", "gemini_live", "interactions", "imagen", "converse", "text", "ollama_chat", "ollama_generate", "cohere_chat", "ai_sdk"]
    request: Required[LoggedRequest2]
    prompt: Required[str]
    "The last text that the human wrote."
    system: Required[str]
    tools: Required[list[str]]
    tool_results: Required[list[LoggedToolResult]]
    toolResults: Required[list[LoggedToolResult]]
    loosened: Required[list[str]]
    "What was passed over or bound to make the cassette match."
    stale: Required[bool]
    "The cassette has a take for it that answered an earlier form of the request."
    answer: LoggedAnswer
    socket: LoggedSocket
    "A WebSocket session, after status 101."
    source: Literal["cassette", "converted", "rule", "generated", "live", "miss"]
    status: int
    cassette: str
    message: str
    miss: LoggedMiss
    "Why it had no recording."
    faults: Required[list[CoalesceLoggedFault | CutLoggedFault | DelayLoggedFault | DisconnectLoggedFault | DropLoggedFault | DuplicateLoggedFault | ErrorLoggedFault | FilterLoggedFault | GzipLoggedFault | InsertLoggedFault | LengthLoggedFault | MalformedLoggedFault | QuirkLoggedFault | ReframeLoggedFault | ResetLoggedFault | SplitLoggedFault | StallLoggedFault | StatusLoggedFault | SwapLoggedFault | TruncateLoggedFault]]
    "The faults that fired."
    unreached: Required[list[CoalesceLoggedFault | CutLoggedFault | DelayLoggedFault | DisconnectLoggedFault | DropLoggedFault | DuplicateLoggedFault | ErrorLoggedFault | FilterLoggedFault | GzipLoggedFault | InsertLoggedFault | LengthLoggedFault | MalformedLoggedFault | QuirkLoggedFault | ReframeLoggedFault | ResetLoggedFault | SplitLoggedFault | StallLoggedFault | StatusLoggedFault | SwapLoggedFault | TruncateLoggedFault]]
    "The faults whose position the response never came to."
    events: Required[int]
    tokens: Required[int]
    timings: Required[LoggedTimings]
    outcome: Required[Literal["streaming", "completed", "aborted", "faulted"]]


class RuleLimits(TypedDict, total=False):
    times: int
    "How many requests it applies to. Default: all."
    chance: float
    "How likely it is to apply to a request, by a seeded draw. Default: 1."
    reach: Literal["each", "own", "any"]
    "How it treats the scopes below its own. each: applies in them, counting `times` and steps in each. own: does not. any: applies, with one count for all. Default: each."


Fault: TypeAlias = CoalesceFault | CutFault | DelayFault | DisconnectFault | DropFault | DuplicateFault | ErrorFault | FilterFault | GzipFault | InsertFault | LengthFault | MalformedFault | QuirkFault | ReframeFault | ResetFault | SplitFault | StallFault | StatusFault | SwapFault | TruncateFault | Literal["coalesce", "cut", "delay", "disconnect", "drop", "duplicate", "error", "filter", "gzip", "insert", "length", "malformed", "quirk", "reframe", "reset", "split", "stall", "status", "swap", "truncate"]
Reply: TypeAlias = str | bytes | Model | CannedReply | HttpReply
When: TypeAlias = str | Pattern[str] | Conditions | Regex


class Rule(RuleLimits, total=False):
    when: When
    reply: Reply
    script: Sequence[Reply]
    faults: Sequence[Fault]
