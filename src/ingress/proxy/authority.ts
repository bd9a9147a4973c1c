import {
  createHash,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  sign,
  X509Certificate,
} from "node:crypto";
import { isIP } from "node:net";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { LRUCache } from "lru-cache";

const DAY_MS = 86_400_000;
/** Apple's systems refuse a server's certificate that lasts much longer. */
const VALID_DAYS = 365;
const HOSTS_KEPT = 1000;
const COMMON_NAME = "2.5.4.3";
const ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";

/** What a TLS server needs in order to be a host, as PEM. */
interface Identity {
  readonly cert: string;
  readonly key: string | Buffer;
}

/** Whom a certificate is for, or from. */
interface Party {
  readonly name: x509.Name;
  readonly privateKey: KeyObject;
  readonly publicKey: Buffer;
  readonly keyId: Buffer;
}

function newParty(commonName: string): Party {
  const pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const publicKey = pair.publicKey.export({ type: "spki", format: "der" });
  const keyId = createHash("sha256").update(publicKey).digest().subarray(0, 20);
  // Each run's authority has a name of its own, so that one bundle can hold several.
  const value = new x509.AttributeValue({ utf8String: `${commonName} ${keyId.toString("hex", 0, 6)}` });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  const name = new x509.Name([new x509.RelativeDistinguishedName([attribute])]);
  return { name, privateKey: pair.privateKey, publicKey, keyId };
}

function extension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}

/** A certificate, as PEM. Python 3.13 refuses one that lacks the two key identifiers. */
function certify(subject: Party, issuer: Party, extensions: x509.Extension[]): string {
  const algorithm = new x509.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 });
  const keyIdentifier = new x509.KeyIdentifier(issuer.keyId);
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
    signature: algorithm,
    issuer: issuer.name,
    subject: subject.name,
    validity: new x509.Validity({
      notBefore: new Date(Date.now() - DAY_MS),
      notAfter: new Date(Date.now() + VALID_DAYS * DAY_MS),
    }),
    subjectPublicKeyInfo: AsnConvert.parse(subject.publicKey, x509.SubjectPublicKeyInfo),
    extensions: new x509.Extensions([
      ...extensions,
      extension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(subject.keyId)),
      extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
    ]),
  });
  const signature = sign("sha256", Buffer.from(AsnConvert.serialize(tbsCertificate)), issuer.privateKey);
  const certificate = new x509.Certificate({
    tbsCertificate,
    signatureAlgorithm: algorithm,
    signatureValue: Uint8Array.from(signature).buffer,
  });
  return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString();
}

/** A certificate authority for one run. Its key is only ever in this process's memory. */
export class Authority {
  private readonly self = newParty("tokentape authority");
  private readonly identities = new LRUCache<string, Identity>({
    max: HOSTS_KEPT,
    memoMethod: (hostname) => this.issue(hostname),
  });

  /** What clients must trust, as PEM. */
  readonly certificate = certify(this.self, this.self, [
    extension(
      x509.id_ce_basicConstraints,
      new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 }),
      true,
    ),
    extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), true),
  ]);

  identityFor(hostname: string): Identity {
    return this.identities.memo(hostname);
  }

  private issue(hostname: string): Identity {
    const server = newParty("tokentape");
    const name = new x509.GeneralName(isIP(hostname) ? { iPAddress: hostname } : { dNSName: hostname });
    const cert = certify(server, this.self, [
      extension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName([name])),
      extension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), true),
      extension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
    ]);
    return { cert, key: server.privateKey.export({ type: "pkcs8", format: "pem" }) };
  }
}
