package io.coldgate.core.error;

/** A wrong setting or argument: trying again unchanged cannot help. */
public final class ConfigurationException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    public ConfigurationException(String message) {
        super(message);
    }
}
