// node pdfjs.mjs PDFJS_FOLDER FILE.pdf OUT_FOLDER [DPI]
// Each page as pdf.js draws it, as PNG; or without DPI, each one-bit image as it decodes it, as PBM.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [library, file, out, dpi] = process.argv.slice(2);
const pdfjs = await import(pathToFileURL(`${library}/legacy/build/pdf.mjs`));
const pdf = await pdfjs.getDocument({
  data: new Uint8Array(readFileSync(file)),
  wasmUrl: `${library}/wasm/`,
  standardFontDataUrl: `${library}/standard_fonts/`,
  verbosity: 0,
}).promise;

async function drawn(page) {
  const viewport = page.getViewport({ scale: dpi / 72 });
  const { canvas, context } = pdf.canvasFactory.create(Math.ceil(viewport.width), Math.ceil(viewport.height));
  await page.render({ canvasContext: context, viewport }).promise;
  return canvas.toBuffer("image/png");
}

async function decoded(page) {
  const { fnArray, argsArray } = await page.getOperatorList();
  const [name] = argsArray[fnArray.indexOf(pdfjs.OPS.paintImageXObject)];
  const image = await new Promise((found) => page.objs.get(name, found));
  const header = Buffer.from(`P4 ${image.width} ${image.height}\n`);
  return Buffer.concat([header, Uint8Array.from(image.data, (byte) => 255 - byte)]);
}

for (let number = 1; number <= pdf.numPages; number++) {
  const page = await pdf.getPage(number);
  writeFileSync(`${out}/${String(number).padStart(4, "0")}`, await (dpi ? drawn : decoded)(page));
  page.cleanup();
}
