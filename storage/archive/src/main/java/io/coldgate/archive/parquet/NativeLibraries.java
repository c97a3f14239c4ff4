package io.coldgate.archive.parquet;

import com.github.luben.zstd.util.Native;
import io.coldgate.core.error.ColdgateException;
import org.xerial.snappy.Snappy;
import org.xerial.snappy.SnappyError;

/** The compression libraries unpack themselves into the temporary folder, and run from there. */
public final class NativeLibraries {
    private NativeLibraries() {}

    /** Call this at the start: a class that once fails to load the library stays unusable until the process ends. */
    public static void loadZstd() {
        load("zstd", Native::load);
    }

    /** Only exports need it. */
    public static void loadSnappy() {
        load("Snappy", () -> Snappy.maxCompressedLength(0));
    }

    private static void load(String library, Runnable loader) {
        try {
            loader.run();
        } catch (LinkageError | SnappyError e) {
            throw new ColdgateException(
                    "cannot load the " + library + " library through " + System.getProperty("java.io.tmpdir")
                            + ", which must be writable, have free space and not be mounted noexec; name another folder with JAVA_OPTS=-Djava.io.tmpdir=FOLDER",
                    e);
        }
    }
}
