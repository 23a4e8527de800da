// Whose records are read next. Senders share a turn evenly, so that one's backlog holds up no other's live runs.

export interface Unread {
  runId: string;
  sender: string;
  from: number;
  to: number;
}

/** A turn is over within a fraction of a second, but for a record that is larger than a share. */
const TURN_BYTES = 1024 * 1024;
const LEAST_SHARE_BYTES = 32 * 1024;

const sizeOf = ({ from, to }: Unread): number => to - from;

/** Of a sender's own runs, those that are least behind go first. Those are its live ones, and the next to be done with. */
export function nextTurn(unread: Unread[]): Unread[] {
  const waiting = unread.filter((run) => sizeOf(run) > 0).sort((a, b) => sizeOf(a) - sizeOf(b));
  const senders = new Set(waiting.map(({ sender }) => sender));
  const share = Math.max(LEAST_SHARE_BYTES, Math.floor(TURN_BYTES / senders.size));
  const left = new Map([...senders].map((sender) => [sender, share]));
  return waiting.flatMap((run) => {
    const room = left.get(run.sender) ?? 0;
    left.set(run.sender, room - sizeOf(run));
    return room > 0 ? { ...run, to: Math.min(run.to, run.from + room) } : [];
  });
}
