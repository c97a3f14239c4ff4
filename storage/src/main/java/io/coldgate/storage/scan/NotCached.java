package io.coldgate.storage.scan;

/** What was asked for needs a request, on a thread that must not wait for one. */
final class NotCached extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NotCached() {
        super(null, null, false, false);
    }
}
