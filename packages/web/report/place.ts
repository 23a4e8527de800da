import { useState } from "preact/hooks";
import type { Parameters } from "./address.ts";

/** Where the reader is, as the parameters of an address. It is `given` until it is set, and again when that changes. */
export function usePlace(given: Parameters): [Parameters, (place: Parameters) => void] {
  const [own, setOwn] = useState({ given, place: given });
  return [own.given === given ? own.place : given, (place) => setOwn({ given, place })];
}
