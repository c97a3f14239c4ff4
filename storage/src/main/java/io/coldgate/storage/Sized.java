package io.coldgate.storage;

/** What a cache can weigh. */
public interface Sized {
    /** Roughly the heap that this takes. */
    int heapBytes();
}
