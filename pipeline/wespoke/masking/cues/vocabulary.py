"""The phrases that say what a value is.

Phrases are parted by commas. In a phrase, `a|b` is either word, `a+b` is two words, and a word that ends in
`?` may be left out. The longest match wins. Text is compared in lower case, without accents or punctuation.
"""

from wespoke.masking import kinds
from wespoke.masking.text.tokens import word_set

FRAGMENT = "fragment"
"""Part of whatever was named before it, else of a card."""
GENERIC = "generic"
"""A harmless phrase that starts like a cue."""

OFTEN_MISSPELT = word_set("""
    account number security password passcode passport expiry verification maiden mobile tracking reference
    routing
""")

_NO = "number|numbers|no|nos|num|nr|nbr|numer|nmbr"
_ID = f"{_NO}|id|ref|reference"
_FEW = "two|three|four|five|six|eight|2|3|4|5|6|8"
_BRAND = "visa|mastercard|master+card|amex|american+express|maestro|rupay|diners|jcb|unionpay"
_THE = "the|your|my|her|his"
_PET = "pet|pets|dog|cat"
_FILED = "|".join(
    """
    order ticket eticket booking tracking case claim invoice confirmation reservation application policy
    member membership customer client subscriber loyalty rewards flyer flier employee student transaction
    shipment consignment parcel package return complaint incident quote quotation estimate job receipt po
    rma awb docket contract repair request delivery prescription rx r+x script bill payment refund file
    patient group check cheque permit waybill dispute report enquiry inquiry staff badge trace tag bag
    consumer connection subscription donor supporter lab sample accession chart record agreement referral
    container notice penalty citation campaign job+card pcn sr tenancy lease warranty guarantee
    certificate cancellation collection shipping freight load manifest payroll vendor
    supplier merchant project matter voucher coupon trip ride journey appointment visit event crime log
    fault outage query candidate enrolment enrollment course exam microchip chip
    basket cart statement listing property plot parcel recall rebate grant session batch audit approval
    purchase sale
    """.split()  # noqa: SIM905
)
_PLACES = "first|second|third|fourth|fifth|sixth|seventh|eighth|last|st|nd|rd|th"
_FIRSTS = "car|job|school|teacher|concert|employer|album|street"
_SCHOOL = "primary|elementary|high|secondary|junior|first"

NAMING = {
    kinds.CARD: f"""
        card|cc|credit|debit|{_BRAND} {_NO}|details|digits|info|information, long card? number|one,
        sixteen|16|fifteen|15 digit|digits number?,
        number|numbers|digits on|of|from|off {_THE}|that card,
        number|numbers|digits on|across|along the front|middle, ccn, primary account number,
        numero|numeros|digitos|datos de la|su|mi|tu? tarjeta, dieciseis|16 digitos|numeros""",
    kinds.CVV: f"""
        cvv|cvc|ccv|csc|cid|cvn|cvs+code|cvb|cbv|cbb|cdv|cvd 2?, c|see v|vee|b|d v|vee|c|b|see, cv two|2,
        security|sec code|digits|no,
        card verification|security code|value|number,
        three|3 digit|digits|numbers security? code|number?,
        code|digits|numbers|number|no|three|3 on|from|off|at the? back|reverse|rear|signature,
        back of {_THE} card, code|digits|four|4 on the front, numeros|digitos del frente,
        last three|3 digits|numbers on the back,
        signature strip|panel, next+to|by|beside the|your signature, codigo de seguridad,
        tres|3 digitos|numeros, numeros|digitos|codigo de|del atras|detras|reverso""",
    kinds.EXPIRY: """
        expiry|expiration|exp|expiring|expire date|dt|month, expiry, expiration, exp,
        good|valid thru|through, valid from|to|until date, when is the|your card valid,
        date on|of the|your|my|that card,
        exploration|explanation|aspiration|inspiration|x+ray date,
        fecha de caducidad|vencimiento|expiracion, vto, caducidad, vencimiento""",
    kinds.ACCOUNT_NUMBER: f"""
        account|acct|acc|ac|a+c|acount|accnt|checking|savings|roll {_NO},
        bank|banking details|account|info, account|payment details, numero de la|su|mi? cuenta,
        cuenta bancaria|corriente, clabe, upi id""",
    kinds.BANK_CODE: f"""
        sort|sought|sorting|swift|ifsc|branch|bank|bic code, sortcode,
        routing|transit|aba|institution {_NO}, routing, aba, ifsc, swift is|number, bsb, bic, s c,
        numero de ruta""",
    kinds.IBAN: f"iban {_NO}?, i ban, eye ban, i b a n",
    kinds.SSN: f"""
        ssn|ss+n|s+s+n, social security card? {_NO}?, social|ss {_NO}, my|your|his|her|the social,
        seguro social""",
    kinds.GOVERNMENT_ID: f"""
        passport|licence|license|dl|nhs|n+h+s|ni|n+i|nin|pan|pan+card|tax|taxpayer|medicare|medicaid {_NO},
        pps|p+p+s|sin|tin|voter|identity|identification|national+id|id+card|state+id|citizen|alien|chi {_NO},
        national|social insurance {_NO}?, nino, my|your|his|her sin, itin, ein, utr, ppsn, tfn, uan, bsn,
        pesel, nric, cpf,
        aadhaar|aadhar|adhaar|adhar|aadhaar+card|aadhar+card {_NO}?,
        tax|taxpayer|voter|national|state id,
        medicare|id|identity|national+id|voter|voter+id|ration|health|ehic|residence card number?,
        tax file|identification|reference, unique taxpayer reference, green card|card+number,
        residence permit, document {_NO}, driver number, alien registration {_NO}?,
        ausweisnummer, brp {_NO}?, share code,
        driver|drivers|driver+'s|driving licence|license {_NO}?, government|govt id, id number, dni,
        d n i, nie, nif, curp, rfc, cedula, codice fiscale, steuer id, steuernummer, personalausweis,
        numero de pasaporte|identidad|identificacion|documento|licencia, documento de? identidad,
        seguridad social, securite sociale, numero fiscal, personnummer""",
    kinds.PIN: f"""
        pin|pins|mpin|tpin|ipin|puk|p+i+n {_NO}|code?, passcode, pass code, nip, numero secreto,
        access|door|gate|alarm|entry|lock|lockbox|safe|keysafe|keypad|unlock|secret|garage|buzzer code|number,
        key safe, lock box, memorable|security number, screen|parental|sim|child lock,
        code|combination for|to|on the|my|our front|back|side|main?
        door|gate|alarm|lockbox|garage|building|safe|lock,
        code to get+in|get+into|enter|open|unlock the? building|flat|door|gate?""",
    kinds.PASSWORD: f"""
        password|passwords|pasword|passwrd|passwd|pwd|pw|pword|psw|pswd|passphrase, pass word|phrase,
        pgpassword, past word, pass ward|key, {_PLACES} character|characters|letters,
        characters|letters {_FEW}|one|1 and {_FEW}|seven|7,
        recovery|seed|backup|wallet|mnemonic phrase|words, wallet|recovery seed, my|your mnemonic,
        my|your 12|twelve|24 words, password confirmation|confirm,
        wifi|wi+fi|wireless|network|wpa|wep|security|encryption key, wifi|wi+fi|wireless|network code,
        contrasena, passwort|kennwort|senha|wachtwoord, mot de passe, clave de? acceso|secreta?""",
    kinds.ONE_TIME_CODE: f"""
        otp|o+t+p|totp|2+fa|mfa code?, one|1 time code|passcode|password|pin|pass+code,
        verification|authentication|authenticator|auth|login|activation|sms|text|reset code|codes|number,
        recovery|backup|authorization|authorisation|validation|sign+in|two+factor code|codes,
        {_FEW} digit code, authenticator,
        code|number i|we|i've|we've|you|they just? sent|texted|emailed|received,
        sent|texted|emailed|sending|send|text you|me? a|the|another new? code,
        code from|in the|your text|sms|app,
        number|numbers|digits in|from the|that|your text|sms|message|app,
        code|letters|characters in|from the|that email,
        code come|came|arrive|arrived, verification|security text|sms|message,
        codigo de verificacion|acceso|activacion, codigo que le|te|me""",
    kinds.API_KEY: """
        api|secret|access|private|license|licence|product|recovery|ssh key|keys,
        client|api|app|webhook secret, api|access|auth|bearer|refresh|session|bot token, bearer,
        session|auth cookie""",
    kinds.SECURITY_ANSWER: f"""
        mmn, maiden name|surname, made|maid in name,
        mother|mothers|mum|mums|mom|moms 's? surname|last+name|family+name|birth+name,
        name|surname before she got? married, mother|mothers|mum|mums|mom|moms|mama|mamas 's? maiden name?,
        security|secret|challenge|recovery answer|answers|question|questions|word,
        security|secret|challenge phrase,
        memorable word|place|name|date|information|info|answer|phrase|address|year, code|safe word,
        first|childhood|1+st {_PET} 's? name?, {_PET} you|i had as a child|kid, name of {_THE} first? school,
        {_SCHOOL} school 's? name, name of {_THE} {_SCHOOL} school,
        childhood nickname|hero|best+friend|friend, place|city|town of birth,
        street|road did? you grew|grow up, your first {_FIRSTS}, the first {_FIRSTS} you,
        your favourite|favorite teacher, {_SCHOOL}? school did you go|attend,
        father|fathers|mother|mothers|sibling|siblings|brother|sister 's? middle name,
        maternal|paternal grandmother|grandfather, high? school mascot,
        pet|school|teacher|car|mother question, question you set|chose|picked,
        your|the|a hint|clue, answer you gave|set|chose, as the|your answer,
        apellido de soltera|su+madre|mi+madre,
        respuesta|pregunta|palabra secreta|de+seguridad|clave, primera mascota""",
    kinds.DATE_OF_BIRTH: """
        date|day|year|month|dates|data of|of+your? birth, dob, d o b, birth date|year|day, birthdate,
        born, year|day|date you were born, bday, your|my birthday,
        fecha|ano de nacimiento, naci, nacio, nacido, nacida""",
    kinds.PHONE: f"""
        phone|telephone|tel|ph|mobile|mob|cell|cellphone|contact|callback|call+back|home|work|fax {_NO},
        landline|whatsapp|daytime|best|direct|registered|good {_NO}, area code, contact details,
        a home|work|contact|daytime phone,
        number we+have? on file|record,
        number to|i+can|we+can|should+i|can+i|can+we|shall+i|do+i call|reach|ring|text|contact|get,
        number you're|you+are calling, numero de telefono|movil|celular|contacto|whatsapp,
        un|su|tu|mi telefono|movil|celular, telefono de contacto""",
    kinds.EMAIL: """
        email|e+mail|mail address|id|addy, your|my|what|which|best|good|new|work|personal email|e+mail,
        my gmail|hotmail, correo electronico?, direccion de correo, su|tu|mi email|mail""",
    kinds.NUMBER: "the|those|any four|five|six|eight|4|5|6|8 digits|numbers",
    kinds.REFERENCE: f"""
        {_FILED}|reference {_ID}, frequent flyer|flier, eticket, e ticket, air? waybill, bill of lading,
        booking|tracking|reference|reservation|promo|discount|voucher|coupon|offer|referral|return code,
        renewal|invite|invitation|redemption|promotional|promotion|collection|pickup|campaign|course code,
        loyalty|rewards|membership|member|library|club|points|travel|oyster|sim|insurance card {_NO},
        loyalty|rewards|membership|library|club|points|oyster|nectar|bus|student|staff card, clubcard,
        p n r, rrn, mrn, pcn, microchip,
        cancel|stop|void|cancelled|stopped a|the|my business|personal? check|cheque,
        record locator, itinerary, bag tag, logged|filed|raised it|that|this? for+you? under|as, pnr,
        purchase|work order, reference, localizador, referencia,
        numero de|del la|su|mi? pedido|reserva|seguimiento|factura|incidencia|caso|poliza|cliente|envio|orden,
        numero de|del la|su|mi? reclamacion|expediente|guia|siniestro|contrato|socio|ticket|afiliado""",
    kinds.PRODUCT: f"""
        model|serial|part|item|product|version|build|flight|train|meter|imei|sim|device|batch|lot {_ID},
        registration|plate|vin|chassis|room|seat|store|bus|catalogue|article|asset|vat|company {_NO},
        error|fault|status|decline|response|stop code|codes,
        product|item|model|bar|tax|colour|color|part|batch code|codes,
        diagnosis|cpt|icd|procedure|billing|country|store|paint|engine|cost|project|airport code|codes,
        meter|the|a|your|my|this|current|latest|new|gas|electric reading|readings, imei, iccid, mpan,
        mprn, gst, gstin, vin, sku, isbn, upc, ean, barcode, serial, s n, sn, service tag, mileage,
        odometer, ip address, mac address,
        licence|license|number plate, numero de serie|vuelo|modelo, codigo de error, lectura""",
    kinds.ADDRESS: """
        address, zip|post|postal code, zip, postcode, eircode, house|flat|apartment|door|unit number|no,
        direccion, codigo postal, numero de apartamento|piso|casa|puerta|portal, domicilio""",
    kinds.NAME: """
        your|my own? full|first|last|given? name, surname, am i speaking|talking,
        name on the card|account, my maiden name, holder|holders|patient|customer 's? name,
        su|tu|mi nombre""",
    kinds.QUANTITY: """
        how much|many|old|long|big|far, amount, quantity, what size|year|age|floor, your age,
        cuanto|cuantos, cuantas, importe, cantidad""",
    kinds.SCHEDULE: """
        what|which time|day|date|days|dates,
        when would|do|did|is|was|are|can|will|shall|should|works|suits, how about,
        start|delivery|due|renewal|travel|departure|purchase|joining|move|end date,
        date|time of the|your|that? transaction|charge|payment|purchase|accident|incident|visit|travel|loss,
        que dia|hora""",
}
"""Phrases that name a value, and so explain one that comes some way off or in the next turn."""

HINTING = {
    kinds.CARD: f"""
        card|cards|cc|tarjeta|tdc|discover|{_BRAND}, credit|debit|gift card, debit, plastic,
        how would|do|will you like|want|wish? to? pay, how are|will you be? paying""",
    kinds.CVV: "on the back, back, por detras",
    kinds.EXPIRY: """
        expires|expire|expiring|expired|caduca|vence|expira, valid|good until|till|to|from,
        run|runs out|till|until,
        ex, validity, valida|valido hasta, cuando es valida,
        visa expire|expires|expiring|expired|runs+out|run+out""",
    kinds.ACCOUNT_NUMBER: "account|acct|acc|ac|a+c|checking|chequing|savings|cuenta, direct debit",
    kinds.BANK_CODE: "sort, transit, institution",
    kinds.SSN: "social",
    kinds.GOVERNMENT_ID: """
        passport|licence|license|pan|pan+card|nhs|ni|medicare|dl|pasaporte|licencia|id+card""",
    kinds.PIN: "alarm, keypad, padlock, combination, combo, voicemail, buzzer",
    kinds.PASSWORD: """
        pass, login|logon|signin|creds|credentials|clave, temporary|temp one, reset it to,
        log|logged|logging|sign|signed|signing me? in|on|into, locked out,
        let|lets|letting me|him|her in,
        get|gets me? into|in+to the|your|my laptop|phone|tablet|computer|account""",
    kinds.ONE_TIME_CODE: """
        code|codes|codigo, confirmation code, sent|send|sending you? a|an text|sms, texted you""",
    kinds.API_KEY: "key, token, secret",
    kinds.SECURITY_ANSWER: f"""
        {_PET} 's? name?, {_SCHOOL} school, first car|job|teacher|concert|employer|boss|kiss|street,
        word|phrase, nickname, favourite|favorite, best friend, grew|grow up, middle name, hometown, answer,
        mother|mothers|mum|mom|mommy|father|fathers|dad 's? name, birthplace, mascota,
        lugar de nacimiento""",
    kinds.DATE_OF_BIRTH: "birthday, cumpleanos",
    kinds.PHONE: """
        phone|telephone|tel|ph|mobile|mob|cell|cellphone|landline|fax|whatsapp|telefono|movil|celular,
        call|ring|text|reach|contact|phone|message|whatsapp me|us|him|her back? on|at?,
        my|your|new|mi number, mi|su numero, llamame|llameme|llamar|llamarme al""",
    kinds.EMAIL: "email|e+mail|mail",
    kinds.REFERENCE: """
        order|orders|ticket|tickets|booking|tracking|case|claim|invoice|ref|confirmation|reservation|policy,
        po|rma|awb|parcel|package|shipment|consignment|transaction|txn|quote|receipt|membership|member|application,
        complaint|incident|voucher|coupon|promo|label|contract|warranty|lease|subscription|offer|plan|job,
        inv|invoices|claims|cases|bookings|parcels|rx|repair|request|container|agreement|referral|job+card,
        prescription|refill|permit|citation|cheque|dispute|waybill|docket|courier|raised|logged|lodged,
        fedex|ups|usps|dhl|dpd|evri|royal+mail,
        pedido|reserva|seguimiento|factura|incidencia|caso|poliza|envio|orden,
        folio|contrato|guia""",
    kinds.PRODUCT: """
        model|version|firmware|build|flight|train|error|fault|meter|item|part|product|room|seat|gate|platform,
        extension|ext|route|bus|size|modelo|vuelo|reg|registration|plate,
        username|user+name|user|userid|laptop|hostname|ssid""",
    kinds.ADDRESS: """
        apartment|apt|flat|suite|unit|floor|box|building|street|sector|plot|piso|calle,
        live|living|lives at|in, at number""",
    kinds.QUANTITY: """
        charged|charge|paid|pay|paying|cost|costs|price|total|balance|owe|owed|owing|fee|bill|billed|refund,
        refunded|deposit|withdrew|withdraw|withdrawal|spent|limit|salary|income|rent|premium|budget|worth|age,
        aged|qty|transfer|transferred|debited|credited|payment|excess|deductible|score|saldo|cobraron|precio,
        comes|came to""",
    kinds.SCHEDULE: """
        appointment|slot|booked|scheduled|available|availability|due|arrive|arrives|arriving|delivery|visit,
        delivered|deadline|renews|renewal|cita|monday|tuesday|wednesday|thursday|friday|saturday|sunday""",
    FRAGMENT: f"""
        ending|ends|end|ended|finishing|finishes in|with|on, ending, ends, finishing, finishes, it end,
        last|first|final|next {_FEW} digits?, last|first|final|next|remaining digit|digits|numbers,
        starts|starting|begins|beginning|start with|in, starts, begins,
        termina|terminada|acaba|acabada|terminado en, empieza|comienza por|con, terminacion,
        ultimos|primeros cuatro|seis|tres|4|6? digitos|numeros?""",
    GENERIC: """
        social media|care|worker|services|housing|life|network, work|student|tourist|travel|spouse visa,
        last|first|next|middle|second|other part, in order to, in|just+in case, out of order,
        standing order,
        pin it|down|this, sim|memory|sd|graphics|birthday|key|room|report|business card, dress code,
        qr code, source code, by email|phone|text, phone bill|line|call|plan|contract,
        boarding|bus|season|day pass, back to|in|on|at|from|by|up,
        call|get|come|go|money|pay|it|you|be back, born and raised, new born, a birthday,
        my|your birthday party|cake|present|gift|dinner""",
}
"""Words with other uses, which explain only a value right beside them."""
