import { useEffect, useRef } from "preact/hooks";
import { setToken } from "../api.ts";
import { Heading } from "../parts/small.tsx";

export function TokenForm({ wrong }: { wrong: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    setToken(input.current?.value.trim());
  };
  return (
    <form class="card token" onSubmit={submit}>
      <Heading title={wrong ? "That token is wrong" : "This server needs a token"} />
      <p role={wrong ? "alert" : undefined}>
        Enter the value of <code>TFWALK_TOKEN</code> that <code>tfwalk serve</code> was started with.{" "}
        {wrong ? "If it has been changed, ask whoever runs the server." : "This browser will remember it."}
      </p>
      <label>
        Token
        {/* It has no name, so no form can put it in an address. */}
        <input ref={input} type="password" autocomplete="current-password" pattern="[ -~]+" required />
      </label>
      <button type="submit" class="button">
        Open
      </button>
    </form>
  );
}
