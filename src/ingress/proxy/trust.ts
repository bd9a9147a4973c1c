import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";

/** Each names a file that takes the place of a client's roots: OpenSSL's and Go's, requests', curl's and AWS's. */
const BUNDLE_VARIABLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"];
/** Debian and Arch, Fedora, SUSE, and Alpine and macOS. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** The first of these files that can be read. */
function firstReadable(...paths: (string | undefined)[]): string | undefined {
  for (const path of paths) {
    try {
      if (path) return readFileSync(path, "latin1");
    } catch {}
  }
  return undefined;
}

/** Temporary files that hold what each client trusted already, and the run's authority too. */
export class TrustFiles {
  readonly variables: Record<string, string> = {};
  private readonly folder = mkdtempSync(join(tmpdir(), "tokentape-trust-"));

  constructor(
    readonly certificate: string,
    outer: NodeJS.ProcessEnv,
  ) {
    const write = (variable: string, trusted: string): void => {
      const path = join(this.folder, `${variable}.pem`);
      writeFileSync(path, `${certificate}\n${trusted}\n`, "latin1");
      this.variables[variable] = path;
    };
    const usual = firstReadable(outer.SSL_CERT_FILE, ...SYSTEM_BUNDLES) ?? rootCertificates.join("\n");
    for (const variable of BUNDLE_VARIABLES) write(variable, firstReadable(outer[variable]) ?? usual);
    // This one adds to Node's own roots.
    write("NODE_EXTRA_CA_CERTS", firstReadable(outer.NODE_EXTRA_CA_CERTS) ?? "");
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}
