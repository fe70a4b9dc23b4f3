const BASE64_URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/** Reads a JWT without `atob`, which mini-programs lack. Empty if it is none: the server will refuse it. */
export function claimsOf(token: string): { sub?: string; exp?: number } {
  let escaped = "";
  let bits = 0;
  let bitCount = 0;
  for (const digit of token.split(".")[1] ?? "") {
    bits = (bits << 6) | BASE64_URL.indexOf(digit);
    bitCount += 6;
    if (bitCount >= 8) {
      bitCount -= 8;
      escaped += "%" + (256 | ((bits >> bitCount) & 255)).toString(16).slice(1);
    }
  }
  try {
    return Object(JSON.parse(decodeURIComponent(escaped))) as object;
  } catch {
    return {};
  }
}
