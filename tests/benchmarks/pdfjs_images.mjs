// node pdfjs_images.mjs PDFJS_FOLDER FILE.pdf OUT_FOLDER: each one-bit image as pdf.js decodes it, as PBM.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [library, file, out] = process.argv.slice(2);
const pdfjs = await import(pathToFileURL(`${library}/legacy/build/pdf.mjs`));
const data = new Uint8Array(readFileSync(file));
const pdf = await pdfjs.getDocument({ data, wasmUrl: `${library}/wasm/`, verbosity: 0 }).promise;
let count = 0;
for (let number = 1; number <= pdf.numPages; number++) {
  const page = await pdf.getPage(number);
  const { fnArray, argsArray } = await page.getOperatorList();
  for (const [index, operator] of fnArray.entries()) {
    if (operator !== pdfjs.OPS.paintImageXObject) continue;
    const image = await new Promise((found) => page.objs.get(argsArray[index][0], found));
    const header = Buffer.from(`P4 ${image.width} ${image.height}\n`);
    const name = `${out}/${String(count++).padStart(4, "0")}.pbm`;
    writeFileSync(name, Buffer.concat([header, Uint8Array.from(image.data, (byte) => 255 - byte)]));
  }
  page.cleanup();
}
