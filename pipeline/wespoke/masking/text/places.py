"""The words that make a house number of a number."""

from wespoke.masking.text.tokens import word_set

STREETS = word_set("""
    street st road rd avenue ave av lane ln drive dr boulevard blvd way court ct place pl terrace crescent
    close square sq circle highway hwy parkway pkwy gardens grove row mews trail plaza alley walk hill park
    rise view green quay wharf loop pike broadway nagar marg colony
""")
STREETS_BEFORE_NAME = word_set("rue calle avenida carrera paseo via strada rua piazza avenue")
