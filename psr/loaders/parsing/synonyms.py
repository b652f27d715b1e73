"""The synonyms of headers and cell keywords, in the form that `normalize_key` returns.

They cover English, German, Dutch, French, Spanish, Italian, Portuguese, Polish and the Nordic
languages. If two columns match one field, the synonym that is listed first wins.
"""


def _split_synonyms(**synonyms: str) -> dict[str, list[str]]:
    return {key: text.split() for key, text in synonyms.items()}


def _index_synonyms(**synonyms: str) -> dict[str, str]:
    return {word: key for key, words in _split_synonyms(**synonyms).items() for word in words}


FIELD_SYNONYMS = _split_synonyms(
    athlete="""athlete athletename player playername fullname name runner rider skater swimmer
        rower cyclist athlet athletin sportler sportlerin spieler spielerin atleet sporter speler
        naam schaatser joueur joueuse nom atleta deportista jugador jugadora nombre giocatore nome
        jogador zawodnik utøver spiller spelare navn namn urheilija nimi participant subject
        person who yourname athleteid playerid participantid subjectid userid""",
    first_name="firstname athletefirst givenname vorname voornaam prenom fornavn fornamn",
    last_name="""lastname athletelast surname familyname nachname achternaam apellido cognome
        etternavn""",
    date="""date sessiondate trainingdate workoutdate workoutday activitydate racedate testdate
        eventdate dateofsession dateoftraining dateofrace dateoftest trainingsdatum
        datum fecha data dato pvm paivamaara timestamp datetime effectivetimeframe when
        day tag dag jour dia giorno dzien daynumber planneddate firstday""",
    part_of_day="""partofday ampm timeofday daypart tageszeit dagdeel moment momento
        momentdelajournee turno slot""",
    duration="""duration sessionduration trainingduration trainingtime dauer duur tijdsduur duree
        duracion durata duracao varighet varighed varaktighet kesto czastrwania minutes mins min
        minuten minutos minuti minutter minuter dur hours hrs stunden uren heures horas seconds
        movingtime totaltime timetotalinhours elapsedtime""",
    intensity="""intensity rpe sessionrpe perceivedexertion ratingofperceivedexertion cr10 borg
        borgrpe rpeborg exertion effort intensitat intensitaet anstrengung intensiteit zwaarte
        intensite intensidad esfuerzo intensita intensidade pse intensitet intensywnosc""",
    load="""load trainingload dailyload sessionload srpe srpeload tss trainingstressscore trimp
        trimps bikescore givenload workload belastung belasting charge carga carico
        belastning""",
    type="""type trainingtype sessiontype workouttype activitytype sport activity typ art
        trainingsart sportart soort tipo aktivitet rodzaj laji activitynames workout training
        session""",
    comment="""comment comments notes note remarks remark description kommentar bemerkung
        bemerkungen notizen opmerking opmerkingen commentaire commentaires remarques comentario
        comentarios notas commento observacoes uwagi""",
    event="""event discipline disziplin strecke afstand onderdeel epreuve prueba gara prova øvelse
        gren distanse konkurencja race""",
    venue="""venue track rink pool course stadium location ort bahn austragungsort baan ijsbaan
        locatie lieu piste lugar sede luogo pista local sted bane plats city""",
    time="""time finishtime racetime resulttime officialtime chiptime recordtime zeit endzeit tijd
        eindtijd temps chrono tiempo tempo tid aika czas""",
    record="record trackrecord venuerecord courserecord rekord bahnrekord baanrecord",
    status="status finishstatus finisherstatus racestatus resultstatus",
    gender="gender sex geschlecht geslacht sexe sexo genero sesso kjønn køn kon plec",
    start="start starttime startzeit starttijd uhrzeit heure hora depart starttid",
    end="end endtime ende slutt sluttid",
    wind="wind windms windspeed vent viento vento vind",
    indoor="indoor indoors halle binnen salle",
    test="test testname testtype assessment teste",
    measure="measure metric variable measurement parameter messgrosse meting mesure medida",
    value="""value result score mark performance wert ergebnis waarde resultaat uitslag valeur
        resultat valor resultado marca valore risultato verdi varde wynik tulos perf""",
    unit="unit units einheit eenheid unite unidad unita unidade enhet enhed jednostka",
    distance="distance distanz distancia distanza distans dystans",
    better="better direction besser beter meilleur mejor",
    last_day="lastday enddate until dateto todate returndate bis enddatum einddatum datefin",
    reason="reason diagnosis problems problem symptoms destination grund reden raison motivo",
    year="year jahr jaar annee ano anno",
    month="month monat maand mois mes mese",
)

# The columns of a triathlon's result list. "time" or "split" may follow each word.
TRIATHLON_SYNONYMS = _split_synonyms(
    swim="swim swimming schwimmen zwemmen natation natacion nuoto natacao svømming simning",
    t1="t1 transition1 trans1 tr1 wechsel1 w1 wissel1 transicion1 ta1",
    bike="bike cycle cycling biking ride rad radfahren fiets fietsen velo ciclismo bici sykkel",
    t2="t2 transition2 trans2 tr2 wechsel2 w2 wissel2 transicion2 ta2",
    run="run running lauf laufen lopen course courseapied cap carrera corsa corrida løp",
    transitions="transitions transition t1t2 trans wechsel wissels",
    finish="""finish total finishtime overalltime chip net official gesamt gesamtzeit endzeit
        eindtijd time zeit tijd temps tiempo tempo result overall""",
    division="division div category agegroup ag cat ak altersklasse klasse categorie categoria",
    race="race racename event eventname wettkampf wedstrijd",
)

UNITS = _index_synonyms(
    h="h hr hrs hour hours std stunden u uur uren heures horas ore timer hmm hhmm",
    min="min mins minute minutes minuten minutos minuti minutter minuter mmss mss",
    s="s sec secs second seconds sek sekunden seconden secondes segundos",
    ms="ms",
    m="m metres meters",
    km="km",
    cm="cm",
    mm="mm",
    kg="kg",
    W="w watt watts",
    bpm="bpm",
    au="au",
)

PARTS_OF_DAY = _index_synonyms(
    am="""am morning morn morgen morgens vormittag vormittags vm fruh ochtend matin manana mattina
        mattino manha formiddag morgon rano""",
    pm="""pm afternoon evening night noon midday lunch nachmittag nachmittags nm mittag abend
        abends middag avond apresmidi soir tarde noche pomeriggio sera noite ettermiddag
        eftermiddag kveld kvall aften""",
)
GENDERS = _index_synonyms(
    f="f w v d female woman women womens ladies weiblich frauen damen vrouw vrouwen dames femme "
    "femmes mujer femenino donna femminile k kvinne kvinner",
    m="m h male man men mens mannlich manner herren mannen heren homme hommes hombre masculino "
    "uomo maschile mann menn",
    x="x mixed open nonbinary",
)
STATUSES = _index_synonyms(
    finished="finished finisher fin ok",
    dnf="dnf didnotfinish ret retired abandon abd aufgegeben fall fell nt nm lap lapped",
    dq="dq dsq disq disqualified",
    dns="dns didnotstart wdr wd withdrawn scr scratched",
)
BOOLEANS = _index_synonyms(
    true="true t yes y 1 x ja j oui si sim wahr waar vrai sann sant sand",
    false="false f no n 0 nein nee nei nej non nao falsch onwaar faux usann falskt falsk",
)
INDOORS = BOOLEANS | _index_synonyms(
    true="i indoor indoors halle binnen", false="o outdoor outdoors buiten"
)
DIRECTIONS = _index_synonyms(
    higher="higher high more up max larger higherisbetter hoher hoger",
    lower="lower low less down min smaller faster lowerisbetter niedriger lager",
)
REST_KEYWORDS = _index_synonyms(
    rest="""rest restday off dayoff notraining ruhe ruhetag pause frei rust rustdag vrij repos
        descanso riposo folga hvile hviledag vila vilodag lepo wolne"""
)
MARK_KINDS = _index_synonyms(
    illness="""illness illnesses ill sick sickness krank krankheit krankheiten ziek ziekte maladie
        enfermedad malattia doenca syk sykdom sjuk sjukdom""",
    injury="""injury injuries injured verletzt verletzung verletzungen blessure blessures lesion
        lesiones infortunio infortuni lesao skade skader skada skador""",
    travel="travel travels travelling traveling reise reisen reis reizen voyage viaje viaggio resa",
)
TOTAL_KEYWORDS = _index_synonyms(
    total="""total totals subtotal grandtotal sum average avg mean summe gesamt durchschnitt totaal
        gemiddelde somme moyenne suma media totale totalt razem yhteensa weektotal weeklytotal"""
)
MONTHS = _index_synonyms(
    m1="""jan january januar januari janvier janv enero ene gennaio gen janeiro janner
        stycznia tammikuuta янв января sty""",
    m2="""feb february februar februari fevrier fevr fev febrero febbraio fevereiro lutego
        helmikuuta фев февр февраля lut""",
    m3="mar march marz mrz maart mrt mars marts marzo marco marca maaliskuuta мар марта",
    m4="apr april avril avr abril abr aprile kwietnia huhtikuuta апр апреля kwi",
    m5="may mai mei maj mayo maggio mag maio maja toukokuuta мая",
    m6="jun june juni juin junio giugno giu junho czerwca kesakuuta июн июня cze",
    m7="jul july juli juillet juil julio luglio lug julho lipca heinakuuta июл июля lip",
    m8="aug august augustus augusti aout agosto ago sierpnia elokuuta авг августа sie",
    m9="""sep sept september septembre septiembre settembre set setembro wrzesnia syyskuuta
        сен сент сентября wrz""",
    m10="""oct october oktober okt octobre octubre ottobre ott outubro out pazdziernika
        lokakuuta окт октября paz""",
    m11="nov november novembre noviembre novembro listopada marraskuuta ноя нояб ноября lis",
    m12="""dec december dezember dez desember des decembre diciembre dic dicembre dezembro
        grudnia joulukuuta дек декабря gru""",
)

# Keywords that identify a header as a morning reading, or as a physical test.
READING_KEYWORDS = _index_synonyms(
    reading="""readiness sleep fatigue soreness stress mood hrv rmssd sdnn resting rhr pulse weight
        recovery energy motivation wellbeing schlaf ruhepuls stimmung mudigkeit gewicht slaap
        rustpols vermoeidheid sommeil humeur poids sueno fatiga peso sonno søvn somn"""
)
TEST_KEYWORDS = _index_synonyms(
    test="test cmj jump sprint vo2 vo2max ftp 1rm yoyo wingate cooper squat bench deadlift grip"
)
# These are readings only in a table that has no sessions.
WELLNESS_KEYWORDS = _index_synonyms(
    reading="""hr heart bpm puls hvilepuls vilopuls spo2 oxygen respiratory respiration breathing
        temperature temp bmi fat muscle mass bw bodyweight waist hydration urine pain doms sore
        tired tiredness feeling feel wellness appetite rating quality performance asleep slept awake
        rem deep bed nap steps calories systolic diastolic glucose lactate ck cortisol
        muskelkater spierpijn stemming douleur dolor estres stanchezza umore humør"""
)
SESSION_KEYWORDS = _index_synonyms(
    session="""distance km miles pace speed cadence elevation ascent reps sets count volume lifted
        kj kcal training workout exercise activity session zone laps burned burnt"""
)
# Beside a sport in a header, as in "Run pace", these rule out a duration.
SPORT_DETAIL_KEYWORDS = _index_synonyms(
    detail="""distance dist miles mi yards yds pace speed cadence elevation reps sets count laps
        zone hr heart power watts rpe intensity load tss ef calories kcal"""
)

# The headers of index columns, which are not measures.
INDEX_KEYWORDS = _index_synonyms(counter="id no nr index unnamed week woche weekday bib age season")
# A sheet is not data if its name has only these words, and at least one of group "side".
SIDE_SHEET_WORDS = _index_synonyms(
    side="""notes readme instructions help info about legend summary summaries totals overview
        stats statistics dashboard chart charts graph graphs pivot zones settings config lookup
        lists template example goals milestones plan notizen anleitung ubersicht zusammenfassung
        vorlage uitleg overzicht resumen notas""",
    qualifier="weekly monthly yearly annual season training hr pace power table and",
)
GENERIC_SHEET_NAMES = _index_synonyms(
    plain="""sheet tabelle blad feuil feuille hoja foglio planilha folha ark arkusz taul table data
        log training trainings trainingslog logboek sessions results tests wellness readiness
        season saison seizoen temporada stagione week woche export summer winter spring autumn fall
        indoor outdoor preseason block phase base build peak taper q races all team squad"""
)
