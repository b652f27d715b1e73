-- The dashboard's login sessions and invitations. Only the owner can read their tables.
-- psr.set_password and psr.put_user delete the rows that a change of password or role invalidates.

CREATE OR REPLACE FUNCTION psr.create_login_session(digest bytea, credentials bytea, lifetime interval)
RETURNS void LANGUAGE plpgsql STRICT SECURITY DEFINER AS $$
DECLARE
    login text := (psr.me()).name;
BEGIN
    PERFORM psr.require('analyst');
    -- A user has at most 20 sessions. The least recently used are deleted.
    DELETE FROM psr.login_session AS session
    WHERE expires_at < now() OR session.digest IN (
        SELECT own.digest FROM psr.login_session AS own WHERE member IS NOT DISTINCT FROM login
        ORDER BY expires_at DESC OFFSET 19);
    INSERT INTO psr.login_session VALUES ($1, login, $2, now() + lifetime);
END $$;
COMMENT ON FUNCTION psr.create_login_session IS 'Stores a dashboard session of yours.';

CREATE OR REPLACE FUNCTION psr.renew_login_session(digest bytea, lifetime interval)
RETURNS boolean LANGUAGE plpgsql STRICT SECURITY DEFINER AS $$
DECLARE
    expiry timestamptz := (SELECT expires_at FROM psr.login_session AS session
                           WHERE session.digest = $1 AND expires_at > now()
                             AND member IS NOT DISTINCT FROM (psr.me()).name);
BEGIN
    -- Every request calls this, so it writes at most once an hour.
    IF expiry < now() + lifetime - interval '1 hour' THEN
        UPDATE psr.login_session AS session SET expires_at = now() + lifetime
        WHERE session.digest = $1;
    END IF;
    RETURN expiry IS NOT NULL;
END $$;
COMMENT ON FUNCTION psr.renew_login_session IS 'Extends a session of yours. False if it has ended.';

-- Only a session's cookie gives its digest, so these two need no particular role.
CREATE OR REPLACE FUNCTION psr.find_login_session(digest bytea) RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('analyst');
    RETURN (SELECT credentials FROM psr.login_session AS session
            WHERE session.digest = $1 AND expires_at > now());
END $$;
COMMENT ON FUNCTION psr.find_login_session IS 'The encrypted credentials of an unexpired session.';

CREATE OR REPLACE FUNCTION psr.delete_login_session(digest bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('analyst');
    DELETE FROM psr.login_session AS session WHERE session.digest = $1;
END $$;
COMMENT ON FUNCTION psr.delete_login_session IS 'Ends a session.';

CREATE OR REPLACE FUNCTION psr.create_invitation(login text, digest bytea, lifetime interval)
RETURNS timestamptz LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('admin'), psr.managed(login);
    DELETE FROM psr.invitation WHERE member = login;
    INSERT INTO psr.invitation VALUES (login, $2, (psr.me()).name, now() + lifetime);
    RETURN now() + lifetime;
END $$;
COMMENT ON FUNCTION psr.create_invitation IS 'Replaces a user''s invitation, and returns its expiry.';

CREATE OR REPLACE FUNCTION psr.list_invitations() RETURNS TABLE (login text, expiry timestamptz)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('admin');
    RETURN QUERY SELECT member, expires_at FROM psr.invitation WHERE expires_at > now();
END $$;
COMMENT ON FUNCTION psr.list_invitations IS 'The unexpired invitations, for an administrator.';

-- The row lock lets only one of several concurrent transactions accept an invitation.
CREATE OR REPLACE FUNCTION psr.lock_invitation(digest bytea) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('admin');
    RETURN (SELECT member FROM psr.invitation
            WHERE invitation.digest = $1 AND expires_at > now() FOR UPDATE);
END $$;
COMMENT ON FUNCTION psr.lock_invitation IS 'Locks an unexpired invitation, and returns its user.';
