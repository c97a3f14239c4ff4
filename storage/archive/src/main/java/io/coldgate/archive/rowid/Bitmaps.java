package io.coldgate.archive.rowid;

import io.coldgate.core.error.ColdgateException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/** The stored forms of bitmaps. */
public final class Bitmaps {
    private Bitmaps() {}

    /** Roaring's portable form. */
    public static byte[] encode(RoaringBitmap bitmap) {
        RoaringBitmap runs = bitmap.clone();
        runs.runOptimize();
        ByteBuffer portable = ByteBuffer.allocate(runs.serializedSizeInBytes());
        runs.serialize(portable);
        return portable.array();
    }

    public static RoaringBitmap decode(byte[] portable) {
        RoaringBitmap bitmap = new RoaringBitmap();
        try {
            bitmap.deserialize(ByteBuffer.wrap(portable));
        } catch (IOException e) {
            throw new ColdgateException("a stored bitmap is damaged; restore the catalog and archive from a backup", e);
        }
        return bitmap;
    }

    /** The positions, by the id of the file that the rows were first copied to. */
    public static Map<Integer, byte[]> encode(RowIdSet rows) {
        Map<Integer, byte[]> encoded = new TreeMap<>();
        rows.files().forEach(file -> encoded.put(file, encode(rows.positionsIn(file))));
        return encoded;
    }
}
