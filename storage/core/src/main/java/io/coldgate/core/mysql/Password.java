package io.coldgate.core.mysql;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;

/** A password that can be replaced while pools and jobs hold on to it. */
public final class Password implements Credentials {
    private volatile String text;

    @JsonCreator
    public Password(@JsonProperty("text") String text) {
        this.text = text;
    }

    @Override
    @JsonProperty("text")
    public String current() {
        return text;
    }

    void replace(String text) {
        this.text = text;
    }
}
