// java -cp PDFBOX_2_WITH_JBIG2.jar PdfBoxImages.java FILE.pdf OUT_FOLDER: each one-bit image, as PBM.
import java.io.File;
import java.io.FileOutputStream;
import org.apache.pdfbox.pdmodel.PDDocument;
import org.apache.pdfbox.pdmodel.graphics.image.PDImageXObject;

class PdfBoxImages {
    public static void main(String[] arguments) throws Exception {
        int count = 0;
        try (var pdf = PDDocument.load(new File(arguments[0]))) {
            for (var page : pdf.getPages()) {
                for (var name : page.getResources().getXObjectNames()) {
                    if (!(page.getResources().getXObject(name) instanceof PDImageXObject image)) continue;
                    byte[] samples = image.createInputStream().readAllBytes();
                    for (int at = 0; at < samples.length; at++) samples[at] ^= -1;
                    try (var out = new FileOutputStream(String.format("%s/%04d.pbm", arguments[1], count++))) {
                        out.write(String.format("P4 %d %d\n", image.getWidth(), image.getHeight()).getBytes());
                        out.write(samples);
                    }
                }
            }
        }
    }
}
