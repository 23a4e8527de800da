/**
 * Span ids are counted up, so the same input must give the same spans, in the same order, for as long as its run is
 * open. A release that finds more or fewer spans in the same log has a new edition, and finishes a run that an earlier
 * one began by that one's rules. docs/formats.md has the rest.
 */
export const EDITION = 2;

/** That of a release that did not yet note it. */
export const FIRST_EDITION = 1;

/** For a log or a partition: runs that begin before each offset were begun under that edition. Oldest first. */
export type EarlierEditions = { edition: number; before: number }[];

export const editionAt = (earlier: EarlierEditions, offset: number): number =>
  earlier.find(({ before }) => offset < before)?.edition ?? EDITION;
