"""The small words of a call, which tell a value that is given from one that is merely mentioned."""

from wespoke.masking.text.tokens import word_set

FILLERS = word_set("""
    um umm uh uhh uhm er erm err eh ehm em ah ahh oh ooh hmm hm mm mmm mhm mmhmm huh aha noise inaudible unk
    unintelligible crosstalk laughter cough pause silence okay ok k right alright yeah yep yup yes yea ya
    sure so well like then and now next followed by plus sorry no nope not wait hang hold on let me see i
    mean meant actually rather again just it its 's is that thats was or as in the a you know think sec
    please pls plz got go thanks thank correct make scratch este pues bueno vale ver si y luego despues
    perdon perdone digo es o sea espere el la gracias
""")
"""What may stand between two pieces of one number."""

COPULAS = word_set("is 's its was are were be thats reads es era son seria sera eran")
LEAD_INS = (
    (FILLERS - word_set("by on in the a el la me"))
    | COPULAS
    | word_set("""
    either maybe probably possibly perhaps definitely try tried say said says saying have heard confirm
    confirming repeat repeating use using used typed typing entered entering enter put with number numbers
    digits here there but hi hello believe guess remember ready goes still instead being sir madam maam was
    lol oops ugh typo obviously apologies rest were i'm showing shows read back get gave dice tengo dijo
    entonces claro numero con
""")
)
"""What may stand just before a value that is being given."""

PREPOSITIONS = word_set("""
    at since for by in about around until till from of than over under before after between only nearly
    almost within every past desde hasta las unos unas hace
""")
"""What makes the next number a time or an amount."""

FUNCTION_WORDS = (
    FILLERS
    | LEAD_INS
    | PREPOSITIONS
    | word_set("""
    an this these those my your our his her their mine yours we he she they them him us i've i'll i'd im ive
    you're you've you'll we're we've we'll they're am been has had having do does did doing done can could
    will would shall should may might must can't cannot couldn't won't wouldn't shouldn't don't doesn't
    didn't isn't wasn't aren't haven't hasn't cant wont dont doesnt didnt isnt wasnt havent what whats which
    who whose why how where when if because cos cause though although too also to up down out off into any
    gonna nor neither
    some all both each other another same new old current own one ones very really quite pretty already yet
    ever never always much many most such else anyway u ur r nr num ref id sorry mi mis su sus tu tus lo los
    le les un una de del al en por para que cual como cuando donde se te nos yo usted ese esa eso esta esto
    estan pero porque tambien ya muy mas nuevo nueva ahora aqui favor ha fue hay
""")
)

TROUBLE = word_set("""
    working work works worked wrong incorrect invalid valid blocked locked expired expiring expires reset
    resetting changed change changing forgotten forgot forget lost missing stolen compromised hacked
    rejected refused declined accepted recognised recognized required needed weak strong short long simple
    complicated secure safe private secret personal different saved stored written case sensitive disabled
    suspended broken failing failed fails fail keeps keep kept stopped gone blank empty unknown updated
    update set sent coming useless rubbish terrible ridiculous annoying hard easy difficult impossible
    temporary protected hidden problem problems issue issues error errors trouble link links manager field
    box page screen policy rules requirements recovery request prompt hint login log logging sign signin
    access account online app website site longer anymore matches match matched matching giving causing
    asking getting going supposed somewhere funciona incorrecta incorrecto bloqueada bloqueado caducada
    caducado olvide olvidado olvidada cambiar mal
""")
"""What people say of a password without giving it."""

TALK = (
    FUNCTION_WORDS
    | TROUBLE
    | word_set("""
    good great fine lovely perfect brilliant excellent wonderful cool nice awesome cheers thx ty bye goodbye
    hey dear god gosh wow oops ugh damn lol haha ha nah course certainly absolutely exactly indeed obviously
    honestly unfortunately afraid apologies worries welcome morning afternoon evening today yesterday
    tomorrow day time ago ages years while moment minute second seconds bit little lot first third fourth
    fifth sixth seventh eighth ninth last rest end start beginning front middle part whole full more less
    once twice later soon knew thought thinking recall remembered remembering idea clue memory mind certain
    unsure told tell telling give given gives take takes taking took need needs want wanted wants ask asked
    look looking looks check checking checked find found finding come comes came send sending spell spelled
    spelt spelling write wrote call called calling named name names word words answer answers question
    questions hear help helps hope understand pardon excuse bear continue carry ahead slowly slower louder
    speak talk seems seem sounds sound thing something anything nothing everything someone anyone way kind
    sort stuff details information info rather prefer comfortable share sharing provide enough instead
    without skip trying receive received arrived verified verify confirmed security file system record
    records noted step through lower upper lowercase uppercase capital capitals caps letter letters
    character characters digit spaces together usual normal mother mothers mum mom mommy mummy father dad
    wife husband pet dog cat child childhood kid married maiden password email mail address phone text post
    card pin code best better happy lets let's group groups block section remaining final display displayed
    shown printed message line breaking broke cut missed catch caught handy hand dropped hola buenas buenos
    dias tardes bien perfecto momento acuerdo recuerdo creo puede puedo tiene llamaba llama nombre apellido
    madre nada siento correcto exacto listo muchas todo junto mayuscula minusculas
""")
)
"""Words that are no part of a secret when they come in reply to a question."""

NEGATIONS = word_set("never not don't dont won't wont shouldn't can't cannot no nunca")
CORRECTIONS = word_set("no nope not sorry actually wait oops mean meant wrong perdon digo")
DETERMINERS = word_set("the your a an her his their su tu")
QUESTION_WORDS = word_set("what whats which where who when how why cual cuales donde cuando quien como")
