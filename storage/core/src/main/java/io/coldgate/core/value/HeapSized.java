package io.coldgate.core.value;

/** A cache entry that knows its size. */
public interface HeapSized {
    /** Roughly the heap that this takes. */
    int heapBytes();
}
