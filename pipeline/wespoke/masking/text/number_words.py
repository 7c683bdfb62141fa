"""Numbers as they are spoken in English and Spanish, and the words that show what a number measures."""

from wespoke.masking.text.tokens import word_set


def _counted(text: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * n for n, words in enumerate(text.split()) for word in words.split("/")}


SPANISH = (
    _counted("cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince", 0)
    | _counted("dieciseis diecisiete dieciocho diecinueve veinte veintiuno/veintiun veintidos veintitres", 16)
    | _counted("veinticuatro veinticinco veintiseis veintisiete veintiocho veintinueve", 24)
    | _counted("treinta cuarenta cincuenta sesenta setenta ochenta noventa", 30, 10)
    | _counted("cien/ciento doscientos trescientos cuatrocientos quinientos seiscientos", 100, 100)
    | _counted("setecientos ochocientos novecientos", 700, 100)
)
VALUES = (
    _counted("zero/nought/naught one two three four five/fife six seven eight nine/niner ten", 0)
    | _counted("eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 11)
    | _counted("twenty thirty forty/fourty fifty sixty seventy eighty ninety/ninty", 20, 10)
    | SPANISH
)
SCALES = {"hundred": 100, "thousand": 1000, "mil": 1000, "lakh": 10**5, "million": 10**6, "millones": 10**6}
REPEATS = {"double": 2, "doble": 2, "triple": 3, "treble": 3, "quadruple": 4, "quad": 4}
PLURALS = _counted(
    "zeros/zeroes/ceros/ohs/noughts ones/unos twos threes fours fives sixes sevens eights nines", 0
)
SOUND_ALIKES = _counted(
    "oh/o/nil/siro won/wan/juan to/too/tu tree/free for/fore fine/hive sex/sicks/sick/sics/sides/sax "
    "heaven/sevin ate/ait/hate nein/nigh",
    0,
)
"""What a speech recogniser writes for a digit. These count only beside other digits."""

MONTHS = _counted(
    "january/jan/enero february/feb/febuary/febrero march/mar/marzo april/apr/abril may/mayo june/jun/junio "
    "july/jul/julio august/aug/agosto september/sep/sept/septiembre/setiembre october/oct/octubre "
    "november/nov/noviembre december/dec/diciembre",
    1,
)
ORDINALS = _counted(
    "first/primero second third fourth fifth sixth seventh eighth ninth/nineth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
) | {"thirtieth": 30}

SPOKEN_SEPARATORS = word_set("dash hyphen slash stroke space dot point guion barra punto espacio")
DATE_JOINERS = word_set("of the de del in")

CURRENCY_SIGNS = ("$", "£", "€", "₹", "¥")
CURRENCIES = word_set("""
    dollar dollars buck bucks pound pounds quid euro euros rupee rupees rupaye peso pesos dolar dolares
    libras cent cents pence centimos centavos usd gbp eur inr cad aud mxn chf jpy aed yen rs grand lakhs
    crore crores
""")
CLOCK = word_set("am pm o'clock oclock noon gmt bst utc est pst cet ist")
UNITS = word_set("""
    second seconds sec secs moment moments mo minute minutes min mins hour hours hr hrs day days night
    nights week weeks wk wks month months year years yr yrs yo working business time times attempt attempts
    tries digit digits character characters letter letters numbers percent per pct more people persons
    adults children kids guests passengers seats tickets items units pieces pcs boxes bags packs rooms beds
    bedroom bedrooms users licenses licences employees staff lines points miles mile km kms metres meters
    feet foot ft inch inches cm mm kg kgs kilos lb lbs grams mg mcg ml oz litres liters gallons gb mb tb gig
    gigs mbps gbps meg kwh kw watts volts mah ghz hz degrees stars star mph sqft tablets pills calls
    payments installments instalments transactions messages emails texts thing things segundo segundos
    momento momentito minuto minutos hora horas dia dias semana semanas mes meses ano anos veces vez digitos
    cifras numeros personas noches unidades metros gigas megas puntos
""")
PERIODS = word_set("year month week quarter period term trial season")
GLUED_UNITS = CURRENCIES | CLOCK | UNITS | word_set("k m g p w v h")
"""What may be written against a figure: 50mg, 20k."""


STARTERS = frozenset({*VALUES, *SCALES, *MONTHS, *ORDINALS, *REPEATS})
"""A turn with no figure and none of these words holds no number."""
