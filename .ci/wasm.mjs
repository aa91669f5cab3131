// Runs the `main` of a bare WebAssembly module. A panic there is a trap, and so an exception here.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
process.exit(instance.exports.main(0, 0));
