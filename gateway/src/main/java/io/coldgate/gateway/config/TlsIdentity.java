package io.coldgate.gateway.config;

import java.nio.file.Path;

/** The gateway's own certificate chain and its PKCS #8 key, as PEM files. */
public record TlsIdentity(Path certificate, Path key) {}
