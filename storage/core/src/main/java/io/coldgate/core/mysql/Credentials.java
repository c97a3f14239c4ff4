package io.coldgate.core.mysql;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;

/** What Coldgate's own account logs in with. Workers in other processes are sent it as JSON. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME)
@JsonSubTypes({@JsonSubTypes.Type(Password.class), @JsonSubTypes.Type(IamAuthentication.class)})
public sealed interface Credentials permits Password, IamAuthentication {
    /** The password for a connection that is opened now. It may differ for the next one. */
    String current();
}
