declare const SOURCE_HASH: string | undefined;

/** Two builds may find other events and spans in one log, whatever their versions say. The bundler fills this in. */
export const BUILD: string = typeof SOURCE_HASH === "string" ? SOURCE_HASH : "source";
