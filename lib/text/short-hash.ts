/** Twelve hex digits from 64-bit FNV-1a. Not cryptographic: workflow code has no `node:crypto`. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  const folded = BigInt.asUintN(48, hash ^ (hash >> 48n));
  return folded.toString(16).padStart(12, '0');
}
