import { bytesOf, flagsOf, pairsOf, refuseOthers } from "./arguments.js";
import { constantsOf, type SpeltConstant } from "./constants.js";
import type { Instance } from "./instance.js";
import { call, currentInstance, warnOnConsole } from "./runtime.js";
import type { Binary, ModuleData, PrepareOptions, SpecConstant, SpecValues } from "./types.js";

/** A module that is decoded, validated, inlined and simplified, and waits for its specialization constants. */
export interface Prepared {
  /** The constants that the module declares. */
  readonly constants: readonly SpecConstant[];
  /** The optimized module with these constants fixed: the bytes that `optimize` gives for them, sooner. */
  specialize(values: SpecValues): Binary;
  /** Gives its memory back now, rather than when the garbage collector comes to it. */
  free(): void;
}

/** Where a prepared module lies. It does not keep the memory of an instance that has been replaced. */
interface Place {
  instance: WeakRef<Instance>;
  handle: number;
}

const isUsable = (place: Place) => place.instance.deref()?.hasTrapped === false;

function release(place: Place): void {
  if (isUsable(place)) call({ free: { handle: place.handle } });
}

const collected = new FinalizationRegistry(release);

/** Does once all the work of `optimize` that specialization does not affect, for many variants of one module. */
export function prepare(module: ModuleData, flags: readonly string[] = ["-O"], options: PrepareOptions = {}): Prepared {
  const { targetEnv, onWarning, ...others } = options;
  refuseOthers(others);
  const request = { prepare: { flags: flagsOf(flags, targetEnv) } };
  // A copy is kept, to prepare again if a trap in any call takes the instance with it.
  const input = bytesOf(module).slice();
  const place: Place = { instance: new WeakRef(currentInstance()), handle: 0 };
  const load = (warn: typeof onWarning) => {
    const instance = new WeakRef(currentInstance());
    const { handle, constants } = call(request, [input], warn).value as { handle: number; constants: SpeltConstant[] };
    Object.assign(place, { instance, handle });
    return constants;
  };

  const warnings: string[] = [];
  const constants = constantsOf(load((message) => warnings.push(message)));
  // The collector watches this, and not the object below, whose methods may be kept without it.
  const state = { isFreed: false };
  collected.register(state, place, state);
  warnings.forEach((message) => (onWarning ?? warnOnConsole)(message));
  return {
    constants,
    specialize(values) {
      if (state.isFreed) throw new TypeError("this prepared module has been freed");
      const pairs = pairsOf(values);
      if (!isUsable(place)) load(() => undefined);
      return call({ specialize: { handle: place.handle, values: pairs } }, [], onWarning).bytes;
    },
    free() {
      if (collected.unregister(state)) release(place);
      state.isFreed = true;
    },
  };
}
