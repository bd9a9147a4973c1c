import { CREATED_BASE } from "../../core/answer.js";

export const isoTime = (seconds: number): string => new Date(seconds * 1000).toISOString();

/** Stored objects are all made at one fixed moment. This is a time so many seconds after it. */
export const timeAfter = (seconds: number): string => isoTime(CREATED_BASE + seconds);
