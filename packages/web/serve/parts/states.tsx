// What a view shows instead of its answer, or above an old one. Each says what to do.
import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Answer, type Fault, willPass } from "../api.ts";
import { dayOf, secondOf } from "../words.ts";

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="card empty" role="status">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

function adviceOn({ status }: Fault): ComponentChildren {
  if (status === undefined) {
    return (
      <>
        Check your network, and that <code>tfwalk serve</code> is running. This page keeps trying.
      </>
    );
  }
  if (status >= 500) return "This page keeps trying.";
  if (status === 400) return "Correct the filter, or the address.";
  return (
    <>
      Look for it among <a href="#/runs">the stored runs</a>.
    </>
  );
}

const asItWas = (at: number): string =>
  `What follows is as it was at ${secondOf(at)}${dayOf(at) === dayOf(Date.now()) ? "" : ` on ${dayOf(at)}`}.`;

function FaultNotice({ fault, at }: { fault: Fault; at?: number }) {
  const isLost = fault.status === undefined;
  const sentence = `${fault.message.replace(/\.$/, "")}.`;
  return (
    <p class="banner" role="alert">
      <b>
        {isLost ? "The connection is lost." : willPass(fault) ? "The server is in trouble." : "That cannot be shown:"}
      </b>{" "}
      {!isLost && sentence} {adviceOn(fault)} {at !== undefined && asItWas(at)}
    </p>
  );
}

interface AnsweredProps<Data> {
  answer: Answer<Data>;
  /** As in "Loading the runs". */
  what: string;
  children: (data: Data) => ComponentChildren;
}

/** An answer inside another does not repeat its banner. */
const HasBanner = createContext(false);

export function Answered<Data>({ answer: { data, at, fault, isLate }, what, children }: AnsweredProps<Data>) {
  const isTold = useContext(HasBanner);
  const banner = fault ? (
    <FaultNotice fault={fault} at={at} />
  ) : (
    isLate &&
    at !== undefined && (
      <p class="banner" role="status">
        <b>Waiting for the server.</b> {asItWas(at)}
      </p>
    )
  );
  return (
    <HasBanner.Provider value={isTold || Boolean(banner)}>
      {!isTold && banner}
      {data !== undefined
        ? children(data)
        : !fault && (
            <p class="card empty loading" role="status">
              Loading {what}… <span>If this lasts, look at the log of tfwalk serve.</span>
            </p>
          )}
    </HasBanner.Provider>
  );
}
