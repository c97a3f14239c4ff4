package io.coldgate.jobs.shuffle;

/** A stage in a form that can travel to another process. */
public interface SerializableStage extends java.io.Serializable {
    /** A stage, and the connections that it uses. */
    interface Opened extends AutoCloseable {
        ShuffleStage stage();

        @Override
        void close();
    }

    /** For people who watch the engine. */
    String title();

    Opened open();
}
