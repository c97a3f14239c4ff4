package io.coldgate.gateway.server;

/** One leg of a connection has closed, or must. Nothing more can be said to the client. */
final class ConnectionLostException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ConnectionLostException(String reason) {
        super(reason, null, false, false);
    }
}
