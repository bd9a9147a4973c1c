import { useEffect, useState } from "preact/hooks";

type Section = "requests" | "cassettes";

interface Place {
  readonly section: Section;
  /** Unset, the first in the list is shown. */
  readonly id: string | undefined;
}

export function hrefOf(section: Section, id?: string | number): string {
  return id === undefined ? `#/${section}` : `#/${section}/${id}`;
}

/** Moving through a list leaves no trail in the history. */
export function select(section: Section, id?: string | number): void {
  location.replace(hrefOf(section, id));
}

function currentPlace(): Place {
  const [, section, id] = /^#\/(\w+)(?:\/(\w+))?$/.exec(location.hash) ?? [];
  return { section: section === "cassettes" ? section : "requests", id };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(currentPlace);
  useEffect(() => {
    const update = (): void => setPlace(currentPlace());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return place;
}
