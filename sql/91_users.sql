-- Users are PostgreSQL roles. Administrators manage them through these functions, and so need no
-- CREATEROLE themselves, which before PostgreSQL 16 is nearly as privileged as a superuser.

-- Roles belong to the whole server. This store modifies only those that have its own tag.
CREATE OR REPLACE FUNCTION psr.has_login(member psr.member) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_catalog.pg_roles
               WHERE rolname = (member).name AND shobj_description(oid, 'pg_authid') = (member).tag);
COMMENT ON FUNCTION psr.has_login IS 'Whether the server has the role that was made for this user.';

-- From PostgreSQL 16 on, ALTER ROLE and DROP ROLE require ADMIN OPTION, which a role's creator gets
-- automatically. PostgreSQL 15 neither grants nor requires it, and pg_upgrade does not add it.
CREATE OR REPLACE FUNCTION psr.ensure_admin_option(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_has_role(login, 'MEMBER WITH ADMIN OPTION') THEN
        EXECUTE format('GRANT %I TO %I WITH ADMIN OPTION', login, current_user);
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE 'The store''s owner lacks ADMIN OPTION on the role "%". Have a superuser run: '
          'GRANT % TO % WITH ADMIN OPTION', login,
          (SELECT string_agg(quote_ident(name), ', ' ORDER BY name) FROM psr.member
           WHERE CASE WHEN psr.has_login(member)
                      THEN NOT pg_has_role(name, 'MEMBER WITH ADMIN OPTION') END),
          quote_ident(current_user) USING ERRCODE = 'PSR01';
END $$;
COMMENT ON FUNCTION psr.ensure_admin_option IS
    'Grants the owner ADMIN OPTION on a user''s role, or raises with the GRANT for a superuser.';

CREATE OR REPLACE FUNCTION psr.create_login(member psr.member) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_roles WHERE rolname = member.name) THEN
        RAISE 'This server already has a role "%", of another store or program. '
              'Choose another name.', member.name USING ERRCODE = 'PSR01';
    ELSIF NOT (SELECT rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user) THEN
        RAISE 'The store''s owner may not create users. Have the server''s administrator run: '
              'ALTER ROLE % CREATEROLE', quote_ident(current_user) USING ERRCODE = 'PSR01';
    END IF;
    -- The owner becomes a member of the role, which lets it end the role's connections.
    EXECUTE format('CREATE ROLE %1$I NOLOGIN CONNECTION LIMIT 20; COMMENT ON ROLE %1$I IS %2$L;
                    GRANT %1$I TO %3$I; ALTER ROLE %1$I SET jit = off',
                   member.name, member.tag, current_user);
    PERFORM psr.ensure_admin_option(member.name);
END $$;
COMMENT ON FUNCTION psr.create_login IS 'Makes a user''s role. It cannot log in without a password.';

CREATE OR REPLACE FUNCTION psr.managed(login text) RETURNS psr.member LANGUAGE plpgsql AS $$
DECLARE
    member psr.member;
BEGIN
    PERFORM psr.require('admin');
    SELECT * INTO member FROM psr.member WHERE name = login;
    IF NOT FOUND THEN
        RAISE 'There is no user "%". See them with: psr user list', login;
    END IF;
    RETURN member;
END $$;
COMMENT ON FUNCTION psr.managed IS 'A user''s row, for an administrator.';

CREATE OR REPLACE FUNCTION psr.disconnect(login text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    member psr.member := psr.me();
BEGIN
    IF member.name IS NULL OR member.name IS DISTINCT FROM login THEN
        member := psr.managed(login);
    END IF;
    IF psr.has_login(member) THEN
        PERFORM pg_stat_clear_snapshot();
        PERFORM pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE usename = login AND pid <> pg_backend_pid();
    END IF;
END $$;
COMMENT ON FUNCTION psr.disconnect IS
    'Ends your other connections, or as an administrator any user''s.';

CREATE OR REPLACE FUNCTION psr.forget_results(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM psr.saved_analysis WHERE made_by = login;
END $$;
COMMENT ON FUNCTION psr.forget_results IS 'Deletes the analyses that a user saved.';

CREATE OR REPLACE FUNCTION psr.end_logins(login text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM psr.login_session WHERE member = login;
    DELETE FROM psr.invitation WHERE login IN (member, invited_by);
END $$;
COMMENT ON FUNCTION psr.end_logins IS
    'Deletes a user''s dashboard sessions, and the invitations for them and by them.';

CREATE OR REPLACE FUNCTION psr.put_user(
    login text, role text, all_athletes boolean, athlete_ids integer[], positions boolean, comments boolean
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    was psr.member := (SELECT member FROM psr.member WHERE name = login);
    member psr.member;
    narrowed boolean;
BEGIN
    PERFORM psr.require('admin');
    IF login !~ '^[a-z][a-z0-9_.@-]{0,62}$' OR login ~ '^(pg_|(public|none)$)' THEN
        RAISE '"%" cannot be a user''s name. Start with a letter, and use up to 63 of: '
              'a-z 0-9 _ . @ -', login;
    END IF;
    INSERT INTO psr.member VALUES (login, $2, $3, $5, $6)
    ON CONFLICT (name) DO UPDATE SET role = $2, all_athletes = $3, positions = $5, comments = $6
    RETURNING * INTO member;
    DELETE FROM psr.squad WHERE squad.member = login AND athlete_id <> ALL (athlete_ids);
    narrowed := (FOUND OR was.all_athletes) AND NOT all_athletes
                OR was.positions AND NOT positions OR was.comments AND NOT comments;
    INSERT INTO psr.squad SELECT login, unnest(athlete_ids) ON CONFLICT DO NOTHING;
    IF NOT psr.has_login(member) THEN
        PERFORM psr.create_login(member);
    END IF;
    PERFORM psr.grant_rights(member);
    IF narrowed THEN
        PERFORM psr.forget_results(login);
    END IF;
    IF was.role <> role THEN
        PERFORM psr.end_logins(login);
    END IF;
    RETURN coalesce(narrowed OR was.role <> role, false);
END $$;
COMMENT ON FUNCTION psr.put_user IS 'Adds or changes a user. True if they may have lost a right.';

CREATE OR REPLACE FUNCTION psr.set_password(login text, verifier text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    member psr.member := psr.me();
BEGIN
    IF member.name IS NULL OR member.name IS DISTINCT FROM login THEN
        member := psr.managed(login);
    END IF;
    IF NOT psr.has_login(member) THEN
        PERFORM psr.create_login(member), psr.grant_rights(member);
    END IF;
    PERFORM psr.ensure_admin_option(login), psr.end_logins(login);
    DELETE FROM psr.calendar_feed AS feed WHERE feed.member = login AND verifier IS NULL;
    EXECUTE format('ALTER ROLE %I %s PASSWORD %L',
                   login, CASE WHEN verifier IS NULL THEN 'NOLOGIN' ELSE 'LOGIN' END, verifier);
END $$;
COMMENT ON FUNCTION psr.set_password IS
    'Sets your own SCRAM verifier, or as an administrator anyone''s. NULL bars the login.';

CREATE OR REPLACE FUNCTION psr.remove_user(login text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    PERFORM psr.require('admin'), psr.disconnect(login);
    IF psr.has_login(psr.managed(login)) THEN
        PERFORM psr.revoke_rights(login), psr.set_password(login, NULL);
        BEGIN
            EXECUTE format('DROP ROLE %I', login);
        EXCEPTION WHEN dependent_objects_still_exist THEN
            NULL;  -- It keeps its own views. Reassigned to the owner, they would expose every row.
        END;
    END IF;
    PERFORM psr.forget_results(login);
    UPDATE psr.load SET loaded_by = NULL WHERE loaded_by = login;
    UPDATE psr.source_file SET loaded_by = NULL WHERE loaded_by = login;
    DELETE FROM psr.file_options WHERE loaded_by = login;
    DELETE FROM psr.sync_source WHERE added_by = login;
    DELETE FROM psr.digest_recipient WHERE member = login;
    DELETE FROM psr.flag_default WHERE member = login;
    DELETE FROM psr.member WHERE name = login;
END $$;
COMMENT ON FUNCTION psr.remove_user IS 'Removes a user. What they loaded stays.';

CREATE OR REPLACE FUNCTION psr.secure() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member psr.member;
BEGIN
    PERFORM psr.require('owner'), psr.apply_policies();
    FOR member IN SELECT * FROM psr.member LOOP
        BEGIN
            IF NOT psr.has_login(member) THEN
                PERFORM psr.create_login(member);
            END IF;
            PERFORM psr.grant_rights(member);
        EXCEPTION WHEN SQLSTATE 'PSR01' THEN
            CONTINUE;  -- psr user list shows them as unable to log in.
        END;
        BEGIN
            PERFORM psr.ensure_admin_option(member.name);
        EXCEPTION WHEN SQLSTATE 'PSR01' THEN
            NULL;  -- psr.set_password reports it. It must not abort an upgrade or a restore.
        END;
    END LOOP;
END $$;
COMMENT ON FUNCTION psr.secure IS
    'Applies the rules to all that the catalogue holds, and makes the roles that a restore lacks.';
