package io.coldgate.core.value;

/** What a cache can weigh. */
public interface HeapSized {
    /** Roughly the heap that this takes. */
    int heapBytes();
}
