package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.LongStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/**
 * A file to load, on disk or in a store.
 *
 * @param label as the user typed it
 * @param location the same for every way to type it
 */
public record InputFile(String label, String location, long bytes, Opener opener) {
    private static final int REQUEST_BYTES = 8 << 20;

    /** Reads the file from its start. */
    public interface Opener {
        InputStream open() throws IOException;
    }

    public static InputFile of(Path file) {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new ConfigurationException(file
                    + (Files.exists(file)
                            ? " is not a regular file that can be read; name the files themselves, as a load may read one twice"
                            : " does not exist; correct the name"));
        }
        return new InputFile(
                file.toString(),
                file.toAbsolutePath().normalize().toString(),
                file.toFile().length(),
                () -> Files.newInputStream(file));
    }

    public static InputFile of(ObjectStore store, String key, long bytes) {
        return new InputFile(store.locate(key), store.locate(key), bytes, () -> {
            // The header is read on its own first, and needs little.
            long first = Math.min(bytes, FileHeader.SEARCH_BYTES * 2L);
            Iterator<InputStream> parts = LongStream.iterate(
                            0, offset -> offset < bytes, offset -> offset + (offset == 0 ? first : REQUEST_BYTES))
                    .<InputStream>mapToObj(offset -> new ByteArrayInputStream(store.read(
                            key, offset, (int) (offset == 0 ? first : Math.min(bytes - offset, REQUEST_BYTES)))))
                    .iterator();
            return new ConcatenatedStream(parts);
        });
    }

    /** Without its folder. */
    public String name() {
        return location.substring(location.lastIndexOf('/') + 1);
    }

    /** The content, unzipped and as UTF-8. Content that is UTF-8 already is checked later, a field at a time. */
    public InputStream text(Charset encoding) throws IOException {
        InputStream raw = new java.io.BufferedInputStream(opener.open());
        try {
            raw.mark(2);
            boolean zipped = (raw.read() | (raw.read() << 8)) == GZIPInputStream.GZIP_MAGIC;
            raw.reset();
            BOMInputStream marked = BOMInputStream.builder()
                    .setInputStream(zipped ? new GZIPInputStream(new AlwaysAvailable(raw), 1 << 16) : raw)
                    .setByteOrderMarks(
                            ByteOrderMark.UTF_8,
                            ByteOrderMark.UTF_16LE,
                            ByteOrderMark.UTF_16BE,
                            ByteOrderMark.UTF_32LE,
                            ByteOrderMark.UTF_32BE)
                    .get();
            Charset charset = marked.hasBOM() ? Charset.forName(marked.getBOMCharsetName()) : encoding;
            return charset.equals(UTF_8)
                    ? marked
                    : ReaderInputStream.builder()
                            .setReader(new java.io.InputStreamReader(marked, charset.newDecoder()))
                            .setCharset(UTF_8)
                            .get();
        } catch (IOException e) {
            raw.close();
            throw e;
        }
    }

    public ColdgateException unreadable(IOException cause) {
        return new ColdgateException(
                cause instanceof java.nio.charset.CharacterCodingException
                        ? label + " is not in the encoding that it was read as; name the right one with --encoding"
                        : "cannot read " + label + " (" + ColdgateException.reason(cause)
                                + "); check that the file is whole",
                cause);
    }

    /** GZIPInputStream looks for a further member only if bytes are available, and would silently end without it. */
    private static final class AlwaysAvailable extends java.io.FilterInputStream {
        AlwaysAvailable(InputStream in) {
            super(in);
        }

        @Override
        public int available() {
            return 1;
        }
    }

    /** Opens each part when the one before has ended. */
    private static final class ConcatenatedStream extends ProxyInputStream {
        private final Iterator<InputStream> parts;

        ConcatenatedStream(Iterator<InputStream> parts) {
            super(InputStream.nullInputStream());
            this.parts = parts;
        }

        @Override
        protected void beforeRead(int bytes) throws IOException {
            if (in.available() == 0 && parts.hasNext()) {
                in = parts.next();
            }
        }
    }
}
