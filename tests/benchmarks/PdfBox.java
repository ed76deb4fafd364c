// java -cp PDFBOX_2_WITH_JBIG2.jar PdfBox.java FILE.pdf OUT_FOLDER [DPI]
// Each page as PDFBox draws it, as BMP; or without DPI, each one-bit image as it decodes it, as PBM.
import java.io.File;
import java.io.FileOutputStream;
import javax.imageio.ImageIO;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.graphics.image.PDImageXObject;
import org.apache.pdfbox.rendering.PDFRenderer;

class PdfBox {
    public static void main(String[] arguments) throws Exception {
        try (var pdf = PDDocument.load(new File(arguments[0]))) {
            for (int number = 0; number < pdf.getNumberOfPages(); number++) {
                try (var out = new FileOutputStream(String.format("%s/%04d", arguments[1], number))) {
                    if (arguments.length > 2) {
                        float dpi = Float.parseFloat(arguments[2]);
                        ImageIO.write(new PDFRenderer(pdf).renderImageWithDPI(number, dpi), "bmp", out);
                        continue;
                    }
                    var resources = pdf.getPage(number).getResources();
                    var image = (PDImageXObject) resources.getXObject(resources.getXObjectNames().iterator().next());
                    byte[] samples = image.createInputStream().readAllBytes();
                    for (int at = 0; at < samples.length; at++) samples[at] ^= -1;
                    out.write(String.format("P4 %d %d\n", image.getWidth(), image.getHeight()).getBytes());
                    out.write(samples);
                }
            }
        }
    }
}
