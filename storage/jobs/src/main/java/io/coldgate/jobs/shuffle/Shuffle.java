package io.coldgate.jobs.shuffle;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An engine that runs a {@link ShuffleStage}: it splits and sorts the records. */
public interface Shuffle {
    /** Makes an engine that is not part of the gateway. Found by {@link java.util.ServiceLoader}. */
    interface Provider {
        String name();

        /** Takes the engine's own settings. */
        Shuffle open(Map<String, String> settings);
    }

    /**
     * Hands over the results of one successful attempt at each step, from one thread at a time.
     *
     * @param plan what another process needs to build the same stage
     */
    void run(ShuffleStage stage, SerializableStage plan, List<String> inputs, Consumer<String> results);

    /** How much input is worth sorting together. */
    long roundBytes();
}
