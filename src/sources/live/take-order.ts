import type { Turn } from "../../cassettes/turn.js";
import type { Call } from "../call.js";
import type { SourceScope } from "../source.js";
import { TakePositions } from "../take-positions.js";
import type { TakeKeeper, TakeTarget, TakeUse } from "./take-keeper.js";

/** A live request's place among its scope's identical ones. */
export interface TakeClaim {
  /** The index of the stored take that it asks for again. Unset if it adds one. */
  readonly askedAgain: number | undefined;
  /** The client did not get the answer, so its retry has the same place. */
  giveBack(): void;
  /** `path` is the address of the turn in which its take now plays, if there is one. */
  end(path: string | undefined): void;
}

interface NewTake {
  readonly call: Call;
  readonly scope: SourceScope;
  readonly folder: string;
  readonly ended: Promise<void>;
  isGivenBack: boolean;
}

function isSameRequest({ content: { raw: one } }: Call, { content: { raw: other } }: Call): boolean {
  return (
    one.target === other.target &&
    one.method === other.method &&
    one.provider === other.provider &&
    one.bytes.equals(other.bytes)
  );
}

/** Makes a scope's nth identical request take n while recording, as it will be in replay. */
export class TakeOrder {
  private readonly underWay = new Set<NewTake>();

  constructor(private readonly keeper: TakeKeeper) {}

  useOf(file: Turn, call: Call, scope: SourceScope): TakeUse | undefined {
    // A take can show in its file just before its own request has been counted.
    if (this.find(call, (other) => other.scope === scope)) return undefined;
    return this.keeper.useOf(file, scope.resource(TakePositions).next(file.path));
  }

  /** Two scopes that share a folder share each take, so only one may make it. Nor may a retry make its take twice. */
  pendingFor(call: Call, scope: SourceScope, folder: string): Promise<void> | undefined {
    return this.find(call, (other) => (other.scope === scope ? other.isGivenBack : other.folder === folder))
      ?.ended;
  }

  claim(call: Call, scope: SourceScope, { folder, file }: Pick<TakeTarget, "folder" | "file">): TakeClaim {
    const positions = scope.resource(TakePositions);
    const isAskedAgain = file && this.useOf(file, call, scope) === "ask again";
    let reserved = isAskedAgain ? positions.reserve(file.path, Infinity) : undefined;

    let wake = (): void => {};
    const own = {
      call,
      scope,
      folder,
      isGivenBack: false,
      ended: new Promise<void>((resolve) => (wake = resolve)),
    };
    if (!isAskedAgain) this.underWay.add(own);
    const giveBack = (): void => {
      if (!own.isGivenBack) reserved?.giveBack();
      own.isGivenBack = true;
    };
    const end = (path: string | undefined): void => {
      if (path === undefined) giveBack();
      else if (file && path !== file.path) positions.carryOver(file.path, path);
      if (path !== undefined && !own.isGivenBack) reserved ??= positions.reserve(path, Infinity);
      this.underWay.delete(own);
      wake();
    };
    return { askedAgain: reserved?.index, giveBack, end };
  }

  private find(call: Call, isWanted: (other: NewTake) => boolean): NewTake | undefined {
    return [...this.underWay].find((other) => isWanted(other) && isSameRequest(other.call, call));
  }
}
