export { isDownloadedFile } from "../measure/source.ts";
export { possibleIn, within } from "./possible.ts";
