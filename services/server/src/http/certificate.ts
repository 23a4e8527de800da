// The certificate that serve speaks TLS with. Its files are read again and again, since a renewal replaces them.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { type Log, messageOf } from "@tfwalk/host";
import { readPem } from "@tfwalk/stream";
import type { ServeOptions } from "../options.ts";

const LOOK_EVERY_MS = 2000;

export interface Certificate {
  pem: { cert: string; key: string };
  leaf: X509Certificate;
}

function parsed<Result>(parse: () => Result, problem: string): Result {
  try {
    return parse();
  } catch {
    throw new Error(problem);
  }
}

/** No error quotes the key. */
function certificateOf(pem: Certificate["pem"], { tlsCert, tlsKey }: ServeOptions): Certificate {
  const leaf = parsed(
    () => new X509Certificate(pem.cert),
    `--tls-cert must hold a certificate, and ${tlsCert} has none.`,
  );
  if (pem.key.includes("ENCRYPTED")) throw new Error(`--tls-key must have no passphrase, and ${tlsKey} has one.`);
  const key = parsed(() => createPrivateKey(pem.key), `--tls-key must hold a private key, and ${tlsKey} has none.`);
  if (!leaf.checkPrivateKey(key)) {
    throw new Error(`--tls-key ${tlsKey} is not the key of the first certificate in --tls-cert ${tlsCert}.`);
  }
  try {
    createSecureContext(pem);
  } catch (error) {
    throw new Error(`Cannot use --tls-cert ${tlsCert}: ${messageOf(error)}.`);
  }
  return { pem, leaf };
}

const pemOf = ({ tlsCert, tlsKey }: ServeOptions): Certificate["pem"] => ({
  cert: readPem("--tls-cert", tlsCert) ?? "",
  key: readPem("--tls-key", tlsKey) ?? "",
});

export const readCertificate = (options: ServeOptions): Certificate => certificateOf(pemOf(options), options);

/**
 * While the files are wrong, as they are between the two writes of a renewal, the last good certificate stays.
 * @returns what stops it.
 */
export function keepRenewed(
  first: Certificate,
  use: (renewed: Certificate) => Promise<void>,
  options: ServeOptions,
  log: Log,
): () => void {
  let [inUse, told] = [first, ""];
  async function look(): Promise<void> {
    let problem = "";
    try {
      const pem = pemOf(options);
      if (pem.cert !== inUse.pem.cert || pem.key !== inUse.pem.key) {
        const renewed = certificateOf(pem, options);
        await use(renewed);
        inUse = renewed;
        log.info(`Loaded the new --tls-cert, which is valid until ${inUse.leaf.validTo}.`);
      }
    } catch (error) {
      problem = `The certificate in use stays. ${messageOf(error)}`;
    }
    const { validTo } = inUse.leaf;
    if (Date.parse(validTo) < Date.now())
      problem = `--tls-cert expired on ${validTo}, so clients refuse it. ${problem}`;
    if (problem && problem !== told) log.warn(problem.trim());
    told = problem;
  }
  void look();
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  return () => clearInterval(timer);
}
