/**
 * A module's bytes, in any typed array, `DataView` or buffer, aligned or not. As on the command line, they may be a
 * binary of either byte order, a hexadecimal listing or assembly. Nothing keeps or changes them.
 */
export type ModuleData = ArrayBufferView | ArrayBufferLike;

/** A binary that has its buffer to itself, so `new Uint32Array(binary.buffer)` gives its words. */
export type Binary = Uint8Array<ArrayBuffer>;

/** A string spells a value as assembly does, such as `"0x1p-3"`. */
export type SpecValue = number | bigint | boolean | string;

/** Values for specialization constants, each by its `SpecId` or its name. */
export type SpecValues = Readonly<Record<string | number, SpecValue>> | ReadonlyMap<string | number, SpecValue>;

/** A specialization constant as its module declares it. Several may share an id, and are then set together. */
export interface SpecConstant {
  id: number;
  /** There is none once names are stripped. */
  name: string | undefined;
  /** `bool`, `i32`, `u8`, `f16`, `data` and so on. */
  type: string;
  /** An integer wider than 32 bits is a `bigint`. Raw data is a string, as `specialize` takes it. */
  default: SpecValue;
}

export interface PrepareOptions {
  /** The environment that the module is for, such as `vulkan1.3`. It stands for a `--target-env` before the flags. */
  targetEnv?: string | undefined;
  /** Hears of each warning, before the call returns. Without it they go to `console.warn`. */
  onWarning?: ((message: string) => void) | undefined;
}

export interface OptimizeOptions extends PrepareOptions {
  /** Constants to fix before the passes run. The others stay specializable. */
  specialize?: SpecValues | undefined;
}

export interface ReportOptions {
  /** What the page calls the module. */
  title?: string | undefined;
}

export interface ValidateOptions {
  /** The environment whose rules apply, such as `vulkan1.3`. */
  targetEnv?: string | undefined;
  /** Flags of `spvopt val`, such as `--scalar-block-layout`. */
  flags?: readonly string[] | undefined;
}

export interface VerifyOptions {
  /** Flags of `spvopt verify`, such as `--seeds=16` or `--spec=0=64`. */
  flags?: readonly string[] | undefined;
}

export interface LinkOptions {
  /** Keeps the exports, so that the result can be linked again. */
  createLibrary?: boolean | undefined;
  /** Keeps the imports that no module exports. */
  allowPartialLinkage?: boolean | undefined;
  /** Lets a pointer parameter of an imported function have another pointee than the export's. */
  allowPointerMismatch?: boolean | undefined;
  /** Lets the modules differ in their version of SPIR-V. The result has the highest. */
  useHighestVersion?: boolean | undefined;
  /** Refuses a module whose version is too new for this environment. */
  targetEnv?: string | undefined;
  /** What errors call the modules, in order. */
  names?: readonly string[] | undefined;
}

export interface AssembleOptions {
  /** Gives the module this environment's newest version, in place of that of a `; Version:` comment or the latest. */
  targetEnv?: string | undefined;
  /** Lets an id such as `%12` keep its number. */
  preserveNumericIds?: boolean | undefined;
}

export interface DisassembleOptions {
  /** Names ids after their debug names, types and values. On by default. */
  friendlyNames?: boolean | undefined;
  /** Shows the header, as comments. On by default. */
  header?: boolean | undefined;
  /** Lines the opcodes up. On by default. */
  indent?: boolean | undefined;
  /** Indents blocks by their depth in structured control flow. */
  nestedIndent?: boolean | undefined;
  /** Shows blocks in the order of structured control flow. */
  reorderBlocks?: boolean | undefined;
  /** Shows each instruction's offset in bytes. */
  offsets?: boolean | undefined;
  /** Heads the sections, and lists each id's decorations. */
  comments?: boolean | undefined;
  /** Adds a terminal's colour codes. */
  color?: boolean | undefined;
}

/** How much evidence there is that two modules are the same. */
export interface Coverage {
  /** How many sets of inputs were tried. */
  runs: number;
  /** The runs in which the original wrote something defined, and the other module agreed. */
  conclusiveRuns: number;
  /** The blocks of the original that an entry point leads to. */
  blocks: number;
  /** The blocks that conclusive runs entered. */
  reachedBlocks: number;
  /** The computations, branches and writes of the original that a result could depend on. */
  operations: number;
  /** The operations that a result of a conclusive run did depend on. */
  checkedOperations: number;
}

/** What `verify` found. The message is the line that `spvopt verify` prints. */
export type Verdict =
  | { verdict: "same"; message: string; coverage: Coverage }
  | { verdict: "different"; message: string; entryPoint: string; seed: bigint }
  | { verdict: "inconclusive"; message: string; coverage: Coverage | undefined };

/** A flag that names a pass or a pipeline. */
export interface PassFlag {
  /** Such as `-O` or `--loop-unroll`. */
  flag: string;
  /** What the help calls its argument, if it takes one. */
  argument: string | undefined;
  /** The argument that applies when none is given, if it may be left out. */
  defaultArgument: string | undefined;
  /** The title of its group of passes. */
  family: string;
  summary: string;
}
