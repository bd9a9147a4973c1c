# Generated: `npx vitest run test/schemas.test.ts --update` writes it anew.
# fmt: off
# ruff: noqa
"""The fields that have a snake_case spelling too."""

from .data import Fields

FAULT: Fields = {
    "errorType": {},
    "retryAfterMs": {}
}

RULE: Fields = {
    "when": {
        "toolResult": {},
        "toolCallId": {}
    },
    "reply": {
        "toolCalls": {},
        "parts": {
            "needsApproval": {}
        }
    },
    "script": {
        "toolCalls": {},
        "parts": {
            "needsApproval": {}
        }
    },
    "faults": {
        "errorType": {},
        "retryAfterMs": {}
    }
}

SETTINGS: Fields = {
    "pace": {
        "firstTokenMs": {},
        "promptTokensPerSecond": {},
        "tokensPerSecond": {}
    },
    "rateLimit": {
        "windowMs": {}
    },
    "keepFailures": {},
    "allowHosts": {},
    "recordHint": {},
    "updateHint": {},
    "providers": {
        "*": {
            "anyModel": {},
            "modelTable": {},
            "anyField": {},
            "providerChecks": {},
            "requireKey": {},
            "dialect": {
                "chatUsage": {},
                "chatReasoning": {},
                "chatReasoningField": {},
                "chatReasoningDetails": {},
                "chatWholeCalls": {},
                "chatDone": {},
                "bareCallIds": {},
                "streamComment": {},
                "hiddenReasoning": {},
                "chatDoneAfterError": {},
                "responsesFailure": {},
                "responsesErrorShape": {},
                "responsesStore": {},
                "responsesRawReasoning": {},
                "responsesEffort": {},
                "messagesPing": {},
                "completionsEmptyFinish": {},
                "embeddingDimensions": {},
                "embeddingEncoding": {},
                "chatFields": {},
                "chatChunkFields": {},
                "chatFinishFields": {},
                "chatErrorFields": {},
                "responsesBodyFields": {},
                "embeddingFields": {},
                "rerankFields": {},
                "modelFields": {},
                "modelListFields": {},
                "fileFields": {},
                "fixedBodies": {}
            },
            "byModel": {
                "dialect": {
                    "chatUsage": {},
                    "chatReasoning": {},
                    "chatReasoningField": {},
                    "chatReasoningDetails": {},
                    "chatWholeCalls": {},
                    "chatDone": {},
                    "bareCallIds": {},
                    "streamComment": {},
                    "hiddenReasoning": {},
                    "chatDoneAfterError": {},
                    "responsesFailure": {},
                    "responsesErrorShape": {},
                    "responsesStore": {},
                    "responsesRawReasoning": {},
                    "responsesEffort": {},
                    "messagesPing": {},
                    "completionsEmptyFinish": {},
                    "embeddingDimensions": {},
                    "embeddingEncoding": {},
                    "chatFields": {},
                    "chatChunkFields": {},
                    "chatFinishFields": {},
                    "chatErrorFields": {},
                    "responsesBodyFields": {},
                    "embeddingFields": {},
                    "rerankFields": {},
                    "modelFields": {},
                    "modelListFields": {},
                    "fileFields": {},
                    "fixedBodies": {}
                }
            },
            "contextTokens": {},
            "maxOutputTokens": {},
            "defaultCompletionTokens": {},
            "heartbeatMs": {},
            "readTimeoutMs": {},
            "streamErrorMessage": {},
            "httpErrorBeforeFirstEvent": {},
            "responsesFields": {},
            "shownLimits": {},
            "promptCaching": {},
            "rateLimit": {
                "windowMs": {}
            },
            "continuous": {
                "contextSuffix": {},
                "stopSuffix": {},
                "startedEvent": {},
                "deltaEvent": {},
                "contextEvent": {},
                "stoppedEvent": {}
            }
        }
    }
}

LOGGED_REQUEST: Fields = {
    "toolResults": {},
    "answer": {
        "toolCalls": {}
    },
    "socket": {
        "recordedIn": {
            "tempRoot": {}
        }
    },
    "miss": {
        "toUpdate": {},
        "toRecord": {}
    },
    "faults": {
        "errorType": {},
        "retryAfterMs": {}
    },
    "unreached": {
        "errorType": {},
        "retryAfterMs": {}
    },
    "timings": {
        "startedAt": {},
        "headersMs": {},
        "firstTokenMs": {},
        "totalMs": {}
    }
}
