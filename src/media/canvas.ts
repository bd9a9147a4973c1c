export type Colour = readonly [red: number, green: number, blue: number];

/** An image of one colour. */
export interface Canvas {
  readonly width: number;
  readonly height: number;
  readonly colour: Colour;
  readonly alpha: number | undefined;
}
