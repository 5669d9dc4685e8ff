/** What sort of thing went wrong. A later release may add more. */
export type ErrorKind =
  /** The bytes are not a SPIR-V module: damaged, cut short, or something else altogether. */
  | "invalid-binary"
  /** Assembly text or a hexadecimal listing cannot be read. */
  | "invalid-text"
  /** A flag, an option or its argument is wrong. */
  | "invalid-option"
  /** The module breaks a rule of SPIR-V or of its environment. */
  | "invalid-module"
  /** A pass cannot do what it was asked to with this module. */
  | "pass-failed"
  /** The modules given to `link` do not fit together. */
  | "link-failed"
  /** The result would pass one of SPIR-V's limits, or the work needs more memory than WebAssembly has. */
  | "limit-exceeded"
  /** `--verify` found that the output computes something else. */
  | "miscompiled"
  /** A fault in spvopt itself. */
  | "internal";

export interface Failure {
  kind: ErrorKind;
  message: string;
  reason?: string;
  excerpt?: string;
  line?: number;
  column?: number;
  instruction?: number;
}

/** A failure, with its place where it has one. Its `message` is what the command line prints after `error: `. */
export class SpvoptError extends Error {
  override readonly name = "SpvoptError";
  readonly kind: ErrorKind;
  /** The message without its place and its excerpt. */
  readonly reason: string;
  /** The text or the instruction at fault. */
  readonly excerpt: string | undefined;
  /** The line of text at fault, from 1. */
  readonly line: number | undefined;
  /** The column of text at fault, in characters from 1. */
  readonly column: number | undefined;
  /** The position in the module of the instruction at fault, from 1. */
  readonly instruction: number | undefined;

  constructor(failure: Failure, options?: { cause: unknown }) {
    super(failure.message, options);
    this.kind = failure.kind;
    this.reason = failure.reason ?? failure.message;
    this.excerpt = failure.excerpt;
    this.line = failure.line;
    this.column = failure.column;
    this.instruction = failure.instruction;
  }
}
