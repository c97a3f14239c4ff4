package io.coldgate.gateway.server;

/** One of a connection's two sockets has closed, or must be closed. Nothing more can be sent to the client. */
final class ConnectionLostException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    ConnectionLostException(String reason) {
        super(reason, null, false, false);
    }
}
