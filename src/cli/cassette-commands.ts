import type { Command } from "commander";

export function addCassetteCommands(_program: Command, _command: string[] | undefined): void {}
