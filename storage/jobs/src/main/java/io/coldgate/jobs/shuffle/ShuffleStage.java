package io.coldgate.jobs.shuffle;

import java.util.List;
import java.util.function.Consumer;

/**
 * A map-and-reduce step: it reads inputs into records, and then takes each partition of the records in key order. Any
 * step may be done twice, so none has an effect that matters until its results are used. Inputs and results are JSON.
 */
public interface ShuffleStage {
    /** Takes the records of one part. */
    interface Reducer {
        /** The record is valid during the call only. */
        void accept(SortRecord record);

        void finish();
    }

    /** The first key of each part but the first, in order, for at most this many parts. */
    List<byte[]> boundaries(List<String> inputs, int mostParts);

    /** May be called from several threads. */
    void read(String input, Consumer<SortRecord> records, Consumer<String> results);

    Reducer reducer(Consumer<String> results);
}
